# @package _global_
# The 49M samples with which reflex-2048 began, on our teacher's self-play.
defaults:
  - student
  - _self_
  - override /network: transformer_published
  - override /optimiser: adamw

budgets:
  full: {steps: 49_000_000}
  quick: {steps: 94_000}
  smoke: {steps: 512}

optimiser:
  betas: [0.9, 0.98]
  weight_decay: 0.05
schedule:
  end: 0.03

distill:
  data:
    main:
      source:
        make: [+exp=labels, "budget=${budget}"]
  symmetry: augment
  downgrade: false
  precision: bf16
  loss:
    targets: hard
    value_weight: 0.25
    value_target: returns
  learning_rate: 8e-4
  warmup_steps: 1000
  decay_vectors: true
  batch_size: 8192
  # Fits a laptop. On a large GPU, raise it to the batch size.
  micro_batch: 256
  # Off, as in the published result. distill.dagger.share=0.3 turns it on.
  dagger:
    games: 512
    keep: 0.02
    tail: 150
  checks:
    calibrate: false
