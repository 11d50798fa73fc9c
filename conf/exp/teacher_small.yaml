# @package _global_
# The teacher with four tuples in place of eight. It trains twice as fast, and suits the quick budget.
defaults:
  - teacher
  - override /tuples: 4x6
