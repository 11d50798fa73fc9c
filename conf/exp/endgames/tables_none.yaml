# @package _global_
# The plain teacher, with the same tuples and trained for as long.
defaults:
  - teacher_small
  - _self_

budgets:
  full: {steps: 2_000_000_000}
  quick: {steps: 800_000_000}
  smoke: {steps: 200_000}
