# @package _global_
# Boards as they lie.
defaults:
  - student_small

distill:
  symmetry: none
