# @package _global_
defaults:
  - override /budget: quick

study:
  name: games
  baseline: runE
  question: Does VecNormalize's gain hold on 3x3, on 4x3, and with half the spawns fours?
  margin: 0.1
  max_seeds: 8

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runE,runD
      form: narrow
      game: 3x3,4x3,half_fours
      seed: 0,1,2,3
