# @package _global_
# D with a cosine fall of the learning rate to 0.
defaults:
  - runD
  - override /schedule: cosine
  - _self_
