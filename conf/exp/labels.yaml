# @package _global_
# The teacher's self-play.
defaults:
  - override /learner: labels
