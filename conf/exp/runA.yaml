# @package _global_
# Published run A, "entropy". Its settings are lost; our reading is V1 with an entropy bonus.
defaults:
  - v1
  - _self_

budgets:
  full: {steps: 3M}
  quick: {steps: 900k}
ppo:
  ent_coef: 0.01
