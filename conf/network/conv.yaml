# PPO's published network, as a student.
defaults:
  - published
