# @package _global_
# D at half the width.
defaults:
  - runD
  - override /network: ${form}_half
  - _self_
