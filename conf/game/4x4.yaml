# The standard game. A board has 2 to 4 rows and 2 to 4 columns.
rows: 4
columns: 4
# The chance that a new tile is a 4 and not a 2.
four_chance: 0.1
