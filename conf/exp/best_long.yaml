# @package _global_
# The best arm for up to an hour of one core.
defaults:
  - best
  - _self_

budgets:
  full: {steps: 75_000_000}
  quick: {steps: 22_500_000}
ppo:
  n_envs: 1024
  batch_size: 4096
  learning_rate: 3e-3
  ent_coef: 0.02
