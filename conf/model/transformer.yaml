# The students' transformer, for PPO.
defaults:
  - /network/transformer_small@_here_
