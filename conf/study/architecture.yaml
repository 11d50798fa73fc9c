# @package _global_
defaults:
  - override /budget: quick

study:
  name: architecture
  baseline: student_small
  question: Which network makes most of its samples, and of its compute?

# Many arms, so each trains for fewer steps.
budgets:
  full: {steps: 3_600_000}
  quick: {steps: 150_000}
distill:
  batch_size: 512

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_tiny,student_small,student_medium,transformer_tiny,transformer_small,transformer_medium
      seed: 0,1,2
