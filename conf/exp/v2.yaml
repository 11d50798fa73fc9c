# @package _global_
# The second published version: run C for longer.
defaults:
  - runC
  - _self_

budgets:
  full: {steps: 10M}
  quick: {steps: 3M}
