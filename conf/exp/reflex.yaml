# @package _global_
# reflex-2048's recipe, on our teacher's self-play. docs/distillation.md shows how to use its own teacher.
defaults:
  - reflex_first_stage

# Of the second stage.
steps: ${scale.reflex.steps}
distill:
  optimiser:
    learning_rate: 5e-4
  first_sample: ${scaled:${steps},0.23113}
  start_from:
    make: [+exp=reflex_first_stage, "budget=${budget}", "seed=${seed}"]
    set:
      steps: ${distill.first_sample}
      optimiser: ${optimiser}
      schedule: ${schedule}
      network: ${network}
      distill.teacher: ${distill.teacher}
      distill.data: ${distill.data}
      distill.symmetry: ${distill.symmetry}
      distill.precision: ${distill.precision}
      distill.compile: ${distill.compile}
      distill.loss: ${distill.loss}
      distill.downgrade: ${distill.downgrade}
      distill.relative_values: ${distill.relative_values}
      distill.optimiser: ${distill.optimiser}
      distill.optimiser.learning_rate: ${scaled:${distill.optimiser.learning_rate},1.6}
