# @package _global_
# A transformer, trained as the afterstate student is.
defaults:
  - student
  - override /network: transformer_small
