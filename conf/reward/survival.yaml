# The same for every move: a game of 2048 scores more the longer it lasts.
survival: 1.0
