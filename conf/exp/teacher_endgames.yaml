# @package _global_
# The teacher, with exact tables for the endgames in which its games are lost.
defaults:
  - teacher
  - /formation: by_budget
  - _self_

steps: ${scale.endgames.steps}
scale:
  teacher:
    tuples: ${scale.endgames.tuples}

teacher:
  objective:
    # From 32768, training meets the 512 table too. At the quick budget that gains nothing.
    downgrade_from: ${scale.endgames.downgrade_from}
  endgames:
    # Each is a table's run folder, or a recipe for one that is made when missing.
    tables:
      goal64:
        make: &make [+exp=endgame_table, "budget=${budget}"]
        set: {formation: "${formation}", table.goal: "${scaled:64,${scale.endgames.goal}}"}
      goal128:
        make: *make
        set: {formation: "${formation}", table.goal: "${scaled:128,${scale.endgames.goal}}"}
      goal256:
        make: *make
        set: {formation: "${formation}", table.goal: "${scaled:256,${scale.endgames.goal}}"}
      goal512:
        make: *make
        set: {formation: "${formation}", table.goal: "${scaled:512,${scale.endgames.goal}}"}
    # Train with the tables in the loop. They then give a search's leaves their values too.
    in_values: true
    # Where a table gives some move more than this chance, it decides. 1: never.
    least_chance: ${scale.endgames.least_chance}
    # In training, a move costs this much while the tiles from `stray_from` up are no part of any layout.
    stray_cost: ${scale.endgames.stray_cost}
    stray_from: 1024
