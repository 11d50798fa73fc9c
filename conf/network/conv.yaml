# PPO's published network, as a student.
defaults:
  - /model/published@_here_
