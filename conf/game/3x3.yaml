rows: 3
columns: 3
four_chance: 0.1
