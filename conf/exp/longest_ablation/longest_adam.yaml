# @package _global_
# The longest arm with Adam in place of SOAP, at half the rate.
defaults:
  - best_longest
  - override /optimiser: adam
  - _self_

ppo:
  learning_rate: 1.5e-3
