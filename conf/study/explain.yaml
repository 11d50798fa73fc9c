# @package _global_
defaults:
  - override /budget: quick

study:
  name: explain
  baseline: runE
  question: VecNormalize only rescales rewards, so why does it matter?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,runE,runE_scaled,runE_tiny_vf,runE_separate,runD_score,runD_huge_vf
      form: narrow
      seed: 0,1,2,3,4
