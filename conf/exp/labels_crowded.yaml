# @package _global_
# Labels from the teacher with endgame tables, mostly of boards with many large tiles.
defaults:
  - labels_deep

labels:
  teacher:
    agent:
      make: [+exp=teacher_endgames, "budget=${budget}"]
  noise: 0.001
  keep: 0.4
  crowded:
    starts: 200
    moves: 64
    focus: 8
