# @package _global_
# The network is trained without the tables, which only take over in play.
defaults:
  - teacher_endgames
  - _self_

teacher:
  endgames:
    in_values: false
