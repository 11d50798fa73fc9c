# @package _global_
# A student of the perfect player, on 3x3.
defaults:
  - student
  - override /game: 3x3

distill:
  teacher:
    agent: perfect
