# @package _global_
# reflex-2048's recipe, on our teacher's self-play. docs/distillation.md shows how to use its own teacher.
defaults:
  - reflex_first_stage

# Of the second stage.
budgets:
  full: {steps: 212_000_000}
  quick: {steps: 406_000}
  smoke: {steps: 2048}

distill:
  learning_rate: 5e-4
  first_sample: 49M

# The first stage has its own length and rate, and follows these keys.
start_from:
  make: [+exp=reflex_first_stage, "budget=${budget}"]
  set:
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
    distill.warmup_steps: ${distill.warmup_steps}
    distill.decay_vectors: ${distill.decay_vectors}
    distill.max_grad_norm: ${distill.max_grad_norm}
    distill.batch_size: ${distill.batch_size}
    distill.micro_batch: ${distill.micro_batch}
