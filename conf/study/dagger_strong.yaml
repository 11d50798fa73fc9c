# @package _global_
study:
  name: dagger_strong
  question: Does DAgger help a strong student?
  # A twentieth is less than the step from one network size to the next.
  margin: 0.05
  max_seeds: 6

steps: ${scaled:${scale.distill.steps},0.6}
eval:
  games: ${scaled:${scale.distill.games},0.1}
distill:
  optimiser:
    batch_size: ${scaled:${scale.distill.batch_size},2}
  dagger:
    games: ${scaled:${scale.distill.dagger_games},0.5}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: student_endgames
      distill.dagger.share: 0,0.3
      seed: 0,1,2,3
