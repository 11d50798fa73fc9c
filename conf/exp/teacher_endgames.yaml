# @package _global_
# The teacher, with exact tables for the endgames in which its games are lost.
defaults:
  - teacher
  - /endgames: block
  - _self_

teacher:
  endgames:
    # Train with the tables in the loop. They then give a search's leaves their values too.
    in_values: true
    # Where a table gives some move more than this chance, it decides. 1: never.
    least_chance: 0.25
