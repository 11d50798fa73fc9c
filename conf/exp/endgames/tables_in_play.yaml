# @package _global_
# The network is trained without the tables, which only take over in play. It builds snakes unasked.
defaults:
  - teacher_snake
  - _self_

teacher:
  endgames:
    in_values: false
