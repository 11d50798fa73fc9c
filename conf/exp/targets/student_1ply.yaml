# @package _global_
# Labels from the teacher without search.
defaults:
  - student_small

distill:
  teacher:
    depth: 1
