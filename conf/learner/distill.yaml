# @package _global_
# A network learns a teacher's moves. `steps` counts samples.
defaults:
  - /network: afterstate_medium
  - /optimiser: soap
  - /schedule: cosine
  # These two have numbers of their own for students.
  - optional /optimiser/distill: ${optimiser}
  - optional /schedule/distill: ${schedule}
  - _self_

learner:
  _target_: twenty48.learners.distill.learner.DistillLearner
budgets:
  full: {steps: 60_000_000, games: 10_000}
  quick: {steps: 2_500_000, games: 200}
  smoke: {steps: 4096, games: 8}

# A run whose network's weights to start from, or a recipe for one.
start_from: null

distill:
  # Labels the default dataset, DAgger's boards and the student's own boards.
  teacher:
    # A name, a run folder, a URL, or a recipe for a run that is made when missing.
    agent:
      make: [+exp=teacher, "budget=${budget}"]
    # auto: 2 for a teacher that searches. Any other plays as it is.
    depth: auto
    cutoff: null
    timeout: null
  # Datasets, drawn from in proportion to their weights.
  data:
    main:
      source:
        make: [+exp=labels_deep, "budget=${budget}"]
        set:
          labels.teacher: ${distill.teacher}
      weight: 1
  # Where to begin in the seed's order of the data, so as to go on where `start_from` ended.
  first_sample: 0
  # none, augment (a random symmetry for each sample), or canonical.
  symmetry: canonical
  # Show the network late boards downgraded, as the teacher sees them.
  downgrade: true
  # float32, bf16, or on CUDA tf32.
  precision: float32
  # Train through torch.compile. auto: only the transformer on CUDA.
  compile: auto

  loss:
    # hard: the teacher's move. soft: its probabilities, or a softmax of its action values at
    # `temperature` times the best one.
    targets: soft
    temperature: 0.003
    # Of the value that the policy is expected to give away, in units of the temperature.
    regret_weight: 0
    value_weight: 0.1
    # Within the value loss: of the policy's loss, applied to the moves' values.
    value_ranking: 3
    # action_values, or returns: the score that the game went on to gain. auto: the first, if the data has them.
    value_target: auto

  # At the start; `schedule` takes it from there, after a linear warm-up over this many updates.
  learning_rate: 1e-2
  warmup_steps: 20
  # true: the optimiser's weight decay covers biases and norms too.
  decay_vectors: false
  max_grad_norm: 1
  batch_size: 4096
  # A batch is accumulated from parts of this size.
  micro_batch: 1024

  dagger:
    # Of each batch; 0 turns DAgger off.
    share: 0
    # The rounds are spread evenly from this share of the run to its end.
    start: 0.4
    rounds: 3
    games: 256
    # The share of a game's boards that are labelled, and how many of its last ones besides.
    keep: 0.5
    tail: 0
    # The student also plays stretches from its boards with many large tiles, as in `labels.crowded`.
    crowded:
      starts: 0
      moves: 128
      focus: 4
    # Show boards to a one-corner teacher turned to its corner. Without this, DAgger collapses.
    turn_boards: true
    # The oldest rows beyond this are dropped.
    capacity: 4M

  checks:
    # Play strength and held-out agreement are measured this many times, on this many games.
    times: 8
    games: 100
    # Agreement and calibration use up to `boards` boards; the student's own come from `own_games` games.
    own_games: 100
    boards: 100k
    # Calibrate the probabilities, on games of their own.
    calibrate: true
