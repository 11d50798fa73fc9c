# @package _global_
defaults:
  - override /budget: quick

study:
  name: ablation
  baseline: runD
  question: Does run D, with VecNormalize, beat each of the other published runs?
  max_seeds: 6

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runA,runB,runC,runD,runE
      form: narrow
      seed: 0,1,2,3
