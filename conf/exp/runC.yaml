# @package _global_
# Published run C: V2.
defaults:
  - v2
  - _self_

steps: ${scaled:3_000_000,${scale.ppo.steps}}
