# @package _global_
defaults:
  - override /budget: quick

study:
  name: coarse_tuples
  baseline: tuples=4x6
  question: Does a teacher learn sooner with coarse tuples?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: teacher_snake
      tuples: 4x6,4x6coarse
      seed: 0,1,2
