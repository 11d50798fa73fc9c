# @package _global_
# D with the raw score as its reward.
defaults:
  - runD
  - override /reward: score
  - _self_
