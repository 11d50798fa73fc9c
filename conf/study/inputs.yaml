# @package _global_
defaults:
  - override /budget: quick

study:
  name: inputs
  baseline: student_small
  question: What do symmetry and move features add?

# Many arms, so each trains for fewer steps.
budgets:
  full: {steps: 6_000_000}
  quick: {steps: 250_000}
distill:
  batch_size: 512

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_small,student_augmented,student_no_symmetry,transformer_tiny,transformer_no_features
      seed: 0,1,2
