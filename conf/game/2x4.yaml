rows: 2
columns: 4
four_chance: 0.1
