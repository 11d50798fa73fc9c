# @package _global_
# Published run A, "entropy". Its settings are lost; our reading is V1 with an entropy bonus.
defaults:
  - v1
  - _self_

budgets:
  full: {steps: 3_000_000}
  quick: {steps: 900_000}
ppo:
  ent_coef: 0.01
