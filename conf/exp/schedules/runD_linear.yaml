# @package _global_
# D with a linear fall of the learning rate to 0.
defaults:
  - runD
  - override /schedule: linear
  - _self_
