defaults: [_self_, {hydra: quiet}]

# Parts to run, such as [game,ppo]. Empty: all of them.
only: []
# The least time for each measurement.
seconds: 2
# For measurements that are not about one core. null: all cores.
threads: null
# The training run that is timed against the stock stack, as overrides.
ppo: ["+exp=runD"]
# A Python interpreter that has Pgx, to compare the game with. null: this one, if it has.
pgx_python: null
# A TDL2048 binary, to compare the teacher with.
tdl2048: null
# A trained teacher to time labelling with. null: the short run that the benchmark trains.
teacher: null
# The Python of an environment with another release of twenty48, for interfaces, learners and ablation.
release: null
# In those three parts, the turns that each release takes. The median counts.
rounds: 1
