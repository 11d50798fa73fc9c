# @package _global_
# A student of the perfect player, for about ten minutes of one core on 3x3.
defaults:
  - student
  - override /game: 3x3
  - _self_

budgets:
  full: {steps: 20_000_000}
distill:
  teacher:
    agent: perfect
  data:
    main:
      source:
        set:
          labels.keep: 1
  # One bad move can end a game on this board, so the loss weighs each mistake by what it costs.
  loss:
    temperature: 0.006
    regret_weight: 1
    value_weight: 0
