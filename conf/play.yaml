defaults: [_self_, {hydra: quiet}, {game: null}]

# A run folder, a teacher's URL, a class such as my_ideas.MyAgent, or a name such as student, expectimax, greedy or random.
agent: student
# The game: a name such as game=3x3, or these keys. null: as in the agent's own game, or the standard one.
game: {rows: null, columns: null, four_chance: null}
# true: you play with the arrow keys, and the agent gives hints.
human: false
# A seed from the run's games.csv replays that game, and so do median, best and worst. null: a new game.
seed: null
# The position to start from, such as "2 4 8 16 / . . . 2 / . . . . / . . . ." or 1234000100000000.
board: null
# The agent's moves a second.
speed: 8
# The agent stops after this many moves. 0 only shows its advice.
moves: null
# A file for an animation of the game. The agent then plays without showing it.
gif: null
# The depth of search, for agents that search. null: the agent's own.
depth: null
device: cpu
# Modules that a stored model may have us import.
trusted: []
