# @package _global_
# Tables for a block of two by three, which the network is pushed to build.
defaults:
  - teacher_snake
  - override /formation: block
  - _self_

teacher:
  endgames:
    stray_cost: 40
