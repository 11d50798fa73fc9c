# @package _global_
# DAgger as published: the teacher labels the student's boards as they lie.
defaults:
  - corner_dagger_turned

distill:
  dagger:
    turn_boards: false
