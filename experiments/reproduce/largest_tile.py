"""The cell where each run most often has its largest tile, from 128 on: `python largest_tile.py RUN...`"""

import sys

import numpy as np

import twenty48
from twenty48.evaluation.games import timesteps

for folder in sys.argv[1:]:
    games = timesteps(twenty48.load(folder).choose, np.arange(100))
    cells = np.concatenate([timestep.boards.reshape(-1, 16) for timestep in games])
    cells = cells[cells.max(axis=1) >= 7]
    shares = (cells == cells.max(axis=1, keepdims=True)).mean(axis=0)
    row, column = divmod(shares.argmax(), 4)
    print(f"{folder}: row {row}, column {column} on {shares.max():.0%} of boards")
