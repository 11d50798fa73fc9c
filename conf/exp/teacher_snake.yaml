# @package _global_
# A teacher with endgame tables that suits the quick budget: it builds a snake, which it learns sooner than a block.
defaults:
  - teacher_endgames
  - override /formation: snake
  - override /tuples: 4x6
  - _self_

teacher:
  objective:
    downgrade_from: 16384
  endgames:
    least_chance: 0.25
    stray_cost: 0
