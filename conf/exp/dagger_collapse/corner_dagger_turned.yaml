# @package _global_
# DAgger, with the student's boards turned to the teacher's corner.
defaults:
  - corner_clone

distill:
  dagger:
    share: 0.3
