# @package _global_
# D at twice the width.
defaults:
  - runD
  - override /network: ${form}_double
  - _self_
