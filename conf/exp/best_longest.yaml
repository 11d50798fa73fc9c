# @package _global_
# The best arm for up to three hours of two cores. This trained the shipped `ppo`.
defaults:
  - best_long
  - _self_

steps: ${scaled:300_000_000,${scale.ppo.steps}}
model:
  downgrade_from: 16384
ppo:
  n_envs: 4096
  batch_size: 16384
