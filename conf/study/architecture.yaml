# @package _global_
defaults:
  - override /budget: quick

study:
  name: architecture
  baseline: student_small
  question: Which network makes most of its samples, and of its compute?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_tiny,student_small,student,transformer_tiny,transformer_small,transformer_medium
      seed: 0,1,2
