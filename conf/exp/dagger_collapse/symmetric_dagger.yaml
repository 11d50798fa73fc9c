# @package _global_
# DAgger on boards as they lie, which a symmetric teacher does not mind.
defaults:
  - symmetric_clone

distill:
  dagger:
    share: 0.3
    turn_boards: false
