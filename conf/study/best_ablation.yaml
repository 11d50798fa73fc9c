# @package _global_
defaults:
  - override /budget: quick

study:
  name: best_ablation
  baseline: best
  question: Which of the best arm's changes to run D matter?
  margin: 0.15
  max_seeds: 8

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: best,best_conv,best_unturned,best_no_levels,best_shaped,best_no_late_starts,best_adam,best_no_decay,best_d_update,runD
      seed: 0,1,2
