# @package _global_
# A heuristic teacher that builds in any corner.
defaults:
  - corner_clone

distill:
  teacher:
    agent: expectimax
