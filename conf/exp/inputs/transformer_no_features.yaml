# @package _global_
# Its move tokens know only which move they are.
defaults:
  - transformer_tiny

network:
  move_features: false
