# @package _global_
defaults:
  - override /learner: endgame
