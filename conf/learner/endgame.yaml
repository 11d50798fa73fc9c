# @package _global_
# An exact table of the chance to build a tile beside large ones that stay in formation.
defaults:
  - /formation: snake
  - _self_

learner:
  _target_: twenty48.learners.endgame.learner.EndgameLearner
# Per cent.
steps: 100

table:
  goal: 256
  # The free tiles may add up to this much more than the goal. Beyond that, the game counts as lost.
  slack: 48
