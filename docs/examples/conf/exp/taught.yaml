# @package _global_
# Our own network learns from our own agent.
defaults:
  - student
  - override /network: mine

distill:
  teacher: {agent: tidy}
  loss: {value_weight: 0}
