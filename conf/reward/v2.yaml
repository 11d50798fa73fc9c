merge_squared: 1.0
empty: 0.1
monotonicity: 0.5
survival: 0.01
