# @package _global_
# reflex-2048's recipe, on our teacher's self-play. docs/distillation.md shows how to use its own teacher.
defaults:
  - reflex_first_stage

# Of the second stage.
steps: ${scale.reflex.steps}
distill:
  optimiser:
    learning_rate: 5e-4
  start_from:
    make: [+exp=reflex_first_stage, "budget=${budget}", "seed=${seed}"]
    set:
      steps: ${scaled:${steps},0.23113}
      network: ${network}
      distill.teacher: ${distill.teacher}
      distill.data: ${distill.data}
      distill.symmetry: ${distill.symmetry}
      distill.precision: ${distill.precision}
      distill.compile: ${distill.compile}
      distill.loss: ${distill.loss}
      distill.optimiser.batch_size: ${distill.optimiser.batch_size}
      distill.optimiser.micro_batch: ${distill.optimiser.micro_batch}
