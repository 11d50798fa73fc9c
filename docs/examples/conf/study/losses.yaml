# @package _global_
defaults:
  - override /budget: quick

study:
  name: losses
  baseline: runD
  question: Does a symmetry loss, a categorical critic or value clipping help run D?
  margin: 0.15
  max_seeds: 7

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,symmetry,hl_gauss,value_clipping
      form: narrow
      seed: 0,1,2,3
