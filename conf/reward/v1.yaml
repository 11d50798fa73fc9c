merge: 1.0
empty: 0.1
monotonicity: 0.3
