# @package _global_
# The best arm with Adam in place of SOAP, at a rate that suits it.
defaults:
  - best
  - override /optimiser: adam
  - _self_

ppo:
  learning_rate: 2e-3
