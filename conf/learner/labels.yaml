# @package _global_
# A dataset. `steps` counts its rows, rounded up to whole shards.
learner:
  _target_: twenty48.learners.labels.learner.LabelsLearner
budgets:
  full: {steps: 16_000_000}
  quick: {steps: 2_500_000}
  smoke: {steps: 4000}

labels:
  teacher:
    # A name, a run folder, a URL, or a recipe for a shared run that is made when missing.
    agent:
      make: [+exp=teacher, "budget=${budget}"]
    depth: null
    cutoff: null
    # Seconds to wait for a remote teacher.
    timeout: null
  # Play the games at this depth, if the teacher's is set and deeper. Only the kept boards get the full search.
  play_depth: null
  # Draw the games' moves from a softmax of the action values, at this share of the best one. The labels stay exact.
  noise: 0
  # A dataset whose boards get new labels, in place of any play.
  relabel: null
  # Show others' boards to a one-corner teacher turned to its corner.
  turn_boards: true
  # The share of boards kept. Neighbouring boards say much the same.
  keep: 0.25
  # Also play `starts` stretches of `moves` moves for each game, from its boards, and keep every second board.
  # Each large tile makes a board `focus` times as likely to be a start.
  crowded:
    starts: 0
    moves: 128
    focus: 4
  games_per_shard: 512
