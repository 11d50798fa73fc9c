# @package _global_
# D at half the width.
defaults:
  - runD
  - override /model: small
  - _self_
