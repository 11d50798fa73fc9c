rows: 2
columns: 2
four_chance: 0.1
