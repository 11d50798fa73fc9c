# @package _global_
defaults:
  - override /budget: quick

study:
  name: reward_terms
  baseline: runD
  question: Which of the four published reward terms does run D need?
  margin: 0.15
  max_seeds: 24

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,runD_no_merge,runD_no_empty,runD_no_monotonicity,runD_no_survival
      form: narrow
      seed: 0,1,2
