# @package _global_
# D without the monotonicity term.
defaults:
  - runD
  - _self_

reward:
  monotonicity: 0.0
