# @package _global_
defaults:
  - override /budget: quick

study:
  name: ablation
  baseline: runE
  question: Which of the published runs A to E really differ, and does VecNormalize (D against E) matter?
  # Three seeds would tell D from E, or A from a fixed order of moves, in less than half of all sweeps.
  extra_seeds: {runA: 2, runD: 2, runE: 2}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runA,runB,runC,runD,runE
      seed: 0,1,2
