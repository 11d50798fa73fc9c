# The standard board, where half of the new tiles are fours.
rows: 4
columns: 4
four_chance: 0.5
