# @package _global_
# The best arm with Adam in place of SOAP, at a rate that suits it.
defaults:
  - best
  - _self_

ppo:
  learning_rate: 2e-3
optimiser:
  name: adam
