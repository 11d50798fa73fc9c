defaults:
  - _self_
  - hydra: quiet
  - game: null

# A run folder, a teacher's URL, a class such as my_ideas.MyAgent, or a name:
# random, greedy, expectimax, corner, perfect, student, ppo.
agent: ???
# The game: a name such as game=3x3, or these keys. null: as in the agent's own game, or the standard one.
game: {rows: null, columns: null, four_chance: null}
games: 1000
# Games use consecutive seeds from this one, as they do at the end of training.
first_seed: 1_000_000
# An agent with action values, which weighs each move. auto: perfect on boards of at most nine cells. null: none.
judge: auto
# Search, for agents that have values: plies, and the probability below which a branch ends early.
depth: null
cutoff: null
threads: null
device: auto
# false: a shipped network plays by its plain torch code, without our CPU kernels.
kernels: true
# A CSV file for the games.
out: null
# Modules that a stored model may have us import.
trusted: []
