# @package _global_
# The plain teacher, with the same tuples and trained for as long.
defaults:
  - teacher_small
  - _self_

budgets:
  full: {steps: 2G}
  quick: {steps: 800M}
  smoke: {steps: 200k}
