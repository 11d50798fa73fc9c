# @package _global_
defaults:
  - override /budget: quick

study:
  name: dagger_default
  baseline: student_small
  question: Is DAgger with its default settings better than cloning on as many samples?

budgets:
  full: {steps: 24_000_000}
  quick: {steps: 1_000_000}
distill:
  batch_size: 1024

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_small,dagger
      seed: 0,1,2
