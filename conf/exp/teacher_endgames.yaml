# @package _global_
# The teacher, with exact tables for the endgames in which its games are lost.
defaults:
  - teacher
  - /formation: block
  - override /tuples: 4x6coarse
  - _self_

budgets:
  full: {steps: 2_000_000_000}
  quick: {steps: 800_000_000}
  smoke: {steps: 200_000}

teacher:
  objective:
    # From 32768, training meets the 512 table too.
    downgrade_from: 32768
  endgames:
    # Each is a table's run folder, or a recipe for one that is made when missing.
    tables:
      goal64:
        make: [+exp=endgame_table, "budget=${budget}", table.goal=64]
        set: {formation: "${formation}"}
      goal128:
        make: [+exp=endgame_table, "budget=${budget}", table.goal=128]
        set: {formation: "${formation}"}
      goal256:
        make: [+exp=endgame_table, "budget=${budget}", table.goal=256]
        set: {formation: "${formation}"}
      goal512:
        make: [+exp=endgame_table, "budget=${budget}", table.goal=512]
        set: {formation: "${formation}"}
    # Train with the tables in the loop. They then give a search's leaves their values too.
    in_values: true
    # Where a table gives some move more than this chance, it decides. 1: never.
    least_chance: 1
    # In training, a move costs this much while the tiles from `stray_from` up are no part of any layout.
    stray_cost: 40
    stray_from: 1024
