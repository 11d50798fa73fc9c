# @package _global_
defaults:
  - override /budget: quick

study:
  name: sizes
  baseline: runD
  question: Does run D gain from a wider network, for the same steps?
  margin: 0.15
  max_seeds: 16

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,runD_small,runD_large
      form: narrow
      seed: 0,1,2
