# @package _global_
# The 49M samples with which reflex-2048 began, on our teacher's self-play.
defaults:
  - student
  - override /network: transformer_published

steps: ${scaled:${scale.reflex.steps},0.23113}
network:
  width: ${scaled:384,${scale.reflex.size}}
  blocks: ${scaled:8,${scale.reflex.size}}
  heads: ${scaled:12,${scale.reflex.size}}

distill:
  data:
    main:
      source:
        make: [+exp=labels, "budget=${budget}"]
  symmetry: augment
  downgrade: false
  precision: ${scale.reflex.precision}
  loss:
    targets: hard
    value_weight: 0.25
    value_target: returns
  optimiser:
    name: adamw
    learning_rate: 8e-4
    betas: [0.9, 0.98]
    weight_decay: 0.05
    decay_vectors: true
    batch_size: ${scaled:8192,${scale.reflex.batch}}
    # Fits a laptop. On a large GPU, raise it to the batch size.
    micro_batch: 256
    warmup_steps: ${scaled:1000,${scale.reflex.batch}}
    final_share: 0.03
  # Off, as in the published result. distill.dagger.share=0.3 turns it on.
  dagger:
    games: ${scaled:512,${scale.reflex.batch}}
    keep: 0.02
    tail: 150
  checks:
    calibrate: false
