# @package _global_
# The second published version: run C for longer.
defaults:
  - runC
  - _self_

budgets:
  full: {steps: 10_000_000}
  quick: {steps: 3_000_000}
