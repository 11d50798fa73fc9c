# @package _global_
defaults:
  - override /budget: quick

study:
  name: dagger_perfect
  baseline: student_perfect
  question: With a perfect teacher, does DAgger help, and is a student's confidence right on its own boards?
  metric: perfect_share
  margin: 0.01
  max_seeds: 6

seconds: 60
eval:
  games: 1000

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_perfect,dagger_perfect
      seed: 0,1,2
