# @package _global_
defaults:
  - override /budget: quick

study:
  name: targets
  baseline: student_hard_1ply
  question: Do soft targets and deeper labels make a better student?

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_hard_1ply,student_hard,student_1ply,student_small
      seed: 0,1,2
