# @package _global_
# The length of the published results.
budget: full
steps: ${budgets.full.steps}
eval:
  games: ${budgets.full.games}
