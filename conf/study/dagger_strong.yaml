# @package _global_
study:
  name: dagger_strong
  question: Does DAgger help a strong student?
  # A twentieth is less than the step from one network size to the next.
  margin: 0.05
  max_seeds: 6

budgets:
  full: {steps: 36_000_000, games: 1000}
  quick: {steps: 1_500_000}
distill:
  # One teacher serves every seed, because each takes most of an hour.
  teacher:
    agent:
      set: {seed: 0}
  batch_size: 8192
  dagger:
    games: 128

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_endgames
      distill.dagger.share: 0,0.3
      seed: 0,1,2,3
