# @package _global_
defaults:
  - override /budget: full

study:
  name: reproduce
  baseline: runE
  question: Do the published runs A to E hold at their own settings, over seeds and with 1,000 greedy games?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runD,runE,runA,runB,runC
      seed: 0,1,2
