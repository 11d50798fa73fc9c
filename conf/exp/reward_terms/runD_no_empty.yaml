# @package _global_
# D without the empty term.
defaults:
  - runD
  - _self_

reward:
  empty: 0.0
