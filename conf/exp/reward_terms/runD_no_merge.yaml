# @package _global_
# D without the merge term.
defaults:
  - runD
  - _self_

reward:
  merge_squared: 0.0
