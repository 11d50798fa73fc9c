# @package _global_
defaults:
  - override /budget: quick

study:
  name: inputs
  baseline: student_small
  question: What do symmetry and move features add?

# Many arms, so each gets a share of the budget.
steps: ${scaled:${scale.distill.steps},0.1}
distill:
  optimiser:
    batch_size: ${scaled:${scale.distill.batch_size},0.25}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_small,student_augmented,student_no_symmetry,transformer_tiny,transformer_no_features
      seed: 0,1,2
