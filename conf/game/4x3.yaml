rows: 4
columns: 3
four_chance: 0.1
