"""An agent's score, its cost on one core, and the stages in which its games are lost."""

import argparse
import time
from itertools import pairwise

import numpy as np

import twenty48
from twenty48.evaluation.games import Timestep, play_games
from twenty48.evaluation.scores import describe, summarise
from twenty48.game.batch import tile_sums
from twenty48.game.jit import set_threads

# Each stage ends when the tiles add up to this. The 64 allows for the small tiles beside a chain that merges.
STAGES = {
    "To 8192": 8192 + 64,
    "To 16384": 16384 + 64,
    "To 16384 and 8192": 24576 + 64,
    "To the sixth large tile, 512": 32256 + 64,
    "The last 512, to 32768": 32768 + 64,
    "To 32768 and 16384": 49152 + 64,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    for name, kind in {"depth": int, "cutoff": float, "games": int, "first-seed": int}.items():
        parser.add_argument(f"--{name}", type=kind, default={"games": 300, "first-seed": 2_000_000}.get(name))
    options = parser.parse_args()
    set_threads(1)
    agent = twenty48.load(options.agent, depth=options.depth, cutoff=options.cutoff)
    sums = np.zeros(options.games, np.int64)

    def watch(step: Timestep) -> None:
        if step.over.any():
            sums[step.games[step.over]] = tile_sums(step.next_boards[step.over])

    agent.act([np.eye(4, dtype=np.uint8)])  # compiles the kernels
    began = time.process_time()
    games = play_games(agent, options.first_seed + np.arange(options.games), watch=watch)
    print(describe(summarise(games)))
    print(f"{games.moves.sum() / (time.process_time() - began):,.0f} moves a second of CPU time")
    for name, (start, end) in zip(STAGES, pairwise([0, *STAGES.values()]), strict=True):
        print(f"{name}: {((sums >= start) & (sums < end)).sum()} of {(sums >= start).sum()} games lost")
