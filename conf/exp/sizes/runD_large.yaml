# @package _global_
# D at twice the width.
defaults:
  - runD
  - override /model: large
  - _self_
