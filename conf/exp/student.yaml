# @package _global_
# The afterstate network, in canonical orientation, on soft targets from a 2-ply teacher.
defaults:
  - override /learner: distill
