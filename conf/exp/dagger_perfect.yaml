# @package _global_
# The perfect player's student, with half of each batch from its own games. Labels are cheap, so rounds are many.
defaults:
  - student_perfect
  - _self_

distill:
  dagger:
    share: 0.5
    start: 0.1
    rounds: 24
    games: 384
    keep: 1
