# @package _global_
defaults:
  - override /budget: quick

study:
  name: schedules
  baseline: runD
  question: Does a falling learning rate help run D?
  margin: 0.15
  max_seeds: 24

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,runD_linear,runD_cosine
      form: narrow
      seed: 0,1,2
