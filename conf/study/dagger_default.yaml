# @package _global_
defaults:
  - override /budget: quick

study:
  name: dagger_default
  baseline: student_small
  question: Is DAgger with its default settings better than cloning on as many samples?

steps: ${scaled:${scale.distill.steps},0.4}
distill:
  optimiser:
    batch_size: ${scaled:${scale.distill.batch_size},0.5}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_small,dagger
      seed: 0,1,2
