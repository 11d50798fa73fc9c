# @package _global_
# Published run B, "reward". Its settings are lost; our reading is V1 with V2's reward.
defaults:
  - v1
  - override /reward: v2
  - _self_

budgets:
  full: {steps: 3_000_000}
  quick: {steps: 900_000}
