# @package _global_
# DAgger with its default settings.
defaults:
  - student_small

distill:
  dagger:
    share: 0.3
