# @package _global_
# The teacher's move alone: no action values.
defaults:
  - student_small

distill:
  loss:
    targets: hard
