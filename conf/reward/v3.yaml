# Each key is a term: ours, or one under `terms`. 0 leaves a term out; `+reward.NAME=0.5` adds one.
merge_squared: 1.0
empty: 0.1
monotonicity: 0.4
survival: 0.005
