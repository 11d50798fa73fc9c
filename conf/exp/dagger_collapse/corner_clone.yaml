# @package _global_
# The published setting in small: a one-corner teacher's own games, hard targets, augmentation.
defaults:
  - student_hard

distill:
  teacher:
    agent: corner
  data:
    main:
      source:
        make: [+exp=labels, "budget=${budget}", "steps=${steps}", labels.keep=0.5]
  symmetry: augment
