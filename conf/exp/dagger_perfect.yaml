# @package _global_
# The perfect player's student, with DAgger's default settings.
defaults:
  - student_perfect

distill:
  dagger:
    share: 0.3
