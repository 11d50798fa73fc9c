# Nothing until the game ends. It ranks policies as `survival` does, but a safe board is worth 0,
# where a new critic starts. The weight makes values about as large as VecNormalize would.
game_over: 5.0
