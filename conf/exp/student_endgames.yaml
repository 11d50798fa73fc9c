# @package _global_
# A student of the teacher with endgame tables, which is charged for what its blunders cost.
defaults:
  - student

distill:
  teacher:
    agent:
      make: [+exp=teacher_endgames, "budget=${budget}"]
  data:
    main:
      source:
        make: [+exp=labels_crowded, "budget=${budget}"]
  loss:
    temperature: 0.001
    regret_weight: 0.3
