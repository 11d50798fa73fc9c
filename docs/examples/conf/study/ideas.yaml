# @package _global_
defaults:
  - override /budget: quick

study:
  name: ideas
  baseline: runD
  question: Does any of our ideas beat run D?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,mine,corner,taught,dqn
      seed: 0,1,2
