# @package _global_
defaults:
  - override /budget: quick
  - override /game: 3x3

study:
  name: near_perfect
  baseline: student_perfect
  question: How near to perfect play on 3x3 does each learner come in a minute of CPU time?
  metric: perfect_share
  margin: 0.02
  max_seeds: 4

seconds: 60
eval:
  games: 1000

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_perfect,teacher,best,best_3x3,runD_narrow
      seed: 0,1,2
