# @package _global_
# The last published version: run D for longer.
defaults:
  - runD
  - _self_

budgets:
  full: {steps: 10_000_000}
  quick: {steps: 3_000_000}
