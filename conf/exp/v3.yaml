# @package _global_
# The last published version: run D for longer.
defaults:
  - runD
  - _self_

budgets:
  full: {steps: 10M}
  quick: {steps: 3M}
