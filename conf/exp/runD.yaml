# @package _global_
# Published run D: V3.
defaults:
  - v3
  - _self_

steps: ${scaled:3_000_000,${scale.ppo.steps}}
