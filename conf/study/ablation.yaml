# @package _global_
defaults:
  - override /budget: quick

study:
  name: ablation
  baseline: runE
  question: Which of the published runs A to E really differ, and does VecNormalize (D against E) matter?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runA,runB,runC,runD,runE
      seed: 0,1,2
