# @package _global_
# A shorter run of the same arm.
budget: quick
steps: ${budgets.quick.steps}
eval:
  games: ${budgets.quick.games}
