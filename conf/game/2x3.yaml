rows: 2
columns: 3
four_chance: 0.1
