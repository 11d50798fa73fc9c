# @package _global_
# The best arm for hours of one core. Extended to 900M steps, it is the shipped `ppo`.
defaults:
  - best_long
  - _self_

budgets:
  full: {steps: 400_000_000}
  quick: {steps: 120_000_000}
network:
  hidden: [256, 128, 128, 64]
  downgrade_from: 16384
ppo:
  batch_size: 16384
reward:
  edge: 0.005
late_starts: 0.5
retries: 0.8
thinning: 0.15
