# @package _global_
# Hard targets from the teacher without search.
defaults:
  - student_hard

distill:
  teacher:
    depth: 1
