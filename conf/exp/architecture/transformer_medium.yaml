# @package _global_
# A transformer, trained as the afterstate student is.
defaults:
  - student_small
  - override /network: transformer_medium

distill:
  learning_rate: 5e-3
