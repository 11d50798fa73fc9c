# @package _global_
defaults:
  - student_small
  - override /network: afterstate_medium
