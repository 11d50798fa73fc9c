# @package _global_
# A smaller afterstate network.
defaults:
  - student
  - override /network: afterstate_tiny
