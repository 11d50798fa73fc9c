# @package _global_
# The teacher with four tuples in place of eight on 4x4. It trains twice as fast, and suits the quick budget.
defaults:
  - teacher
  - _self_

board_tuples:
  4x4: ["012345", "456789", "012456", "45689a"] # as in tuples/4x6.yaml
