# @package _global_
# An n-tuple network, learned by afterstate TD(λ). A tuple's cells are numbered 0 to f by the rows of a 4x4 board.
defaults:
  - /tuples: by_board
  - _self_

learner:
  _target_: twenty48.learners.ntuple.learner.TeacherLearner
budgets:
  full: {steps: 2_500_000_000, games: 10_000}
  quick: {steps: 400_000_000, games: 1000}
  smoke: {steps: 1_000_000, games: 20}

# A teacher's run whose weights to start from, or a recipe for one.
start_from: null

teacher:
  # Boards with `tile` or more get tables of their own, copied from the stage below after `start` of the steps.
  stages: []
  # Temporal coherence gives each weight its own rate, at most this one. Without it, use 0.1.
  learning_rate: 1.0
  coherence: true
  # Over this last share of the steps, the rate falls to 0.
  cooldown: 0.25
  trace_decay: 0.5
  # Moves played between backward updates.
  horizon: 64
  # The chance that a lost game is taken up again from an earlier position. Retries are not scored.
  retry: 0.8
  # The rate of a baseline by tile sum, which spares the tuples all that no move can change. 0 turns it off.
  baseline_rate: 0.02
  objective:
    # What each move earns, about a late move's points. 0: the points that the game gives it.
    move_reward: 25
    # Boards with this tile are downgraded, in training and in play, so all late play shares its weights.
    downgrade_from: 16384
