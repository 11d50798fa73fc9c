# @package _global_
defaults:
  - override /budget: quick

study:
  name: architecture
  baseline: student_small
  question: Which network makes most of its samples, and of its compute?

# Many arms, so each gets a share of the budget.
steps: ${scaled:${scale.distill.steps},0.06}
distill:
  optimiser:
    batch_size: ${scaled:${scale.distill.batch_size},0.25}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_tiny,student_small,student_medium,transformer_tiny,transformer_small,transformer_medium
      seed: 0,1,2
