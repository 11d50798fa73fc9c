# @package _global_
defaults:
  - override /budget: quick

study:
  name: dagger
  baseline: corner_clone
  question: Why does DAgger collapse, and what stops it?

# Many arms, so each trains for fewer steps.
budgets:
  full: {steps: 12_000_000}
  quick: {steps: 500_000}
distill:
  batch_size: 1024
  checks:
    times: 6

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: corner_clone,corner_dagger_unturned,corner_dagger_turned,corner_dagger_unturned_tails,corner_dagger_turned_tails,symmetric_clone,symmetric_dagger
      seed: 0,1,2
