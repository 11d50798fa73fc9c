# @package _global_
# The best arm with run D's reward.
defaults:
  - best
  - override /reward: v3
  - _self_
