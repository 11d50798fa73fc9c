# @package _global_
defaults:
  - override /budget: full

study:
  name: best
  baseline: best
  question: Can PPO pass in 3M steps the 37,820 that the published agent scores after 30M?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: best
      seed: 0,1,2
