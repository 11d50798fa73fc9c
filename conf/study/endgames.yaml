# @package _global_
defaults:
  - override /budget: quick

# The baseline builds a snake at every budget.
scale:
  endgames:
    formation: snake
    stray_cost: 0

study:
  name: endgames
  baseline: teacher_endgames
  question: What do the tables, their formation and training with them add to the teacher's play without search?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: teacher_endgames,tables_in_play,tables_in_block,tables_none
      seed: 0,1,2
