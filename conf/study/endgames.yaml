# @package _global_
defaults:
  - override /budget: quick

study:
  name: endgames
  baseline: teacher_snake
  question: What do the tables, their formation and training with them add to the teacher's play without search?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: teacher_snake,tables_in_play,tables_in_block,tables_none
      seed: 0,1,2
