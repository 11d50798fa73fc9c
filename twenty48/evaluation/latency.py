"""How long an agent takes for one move."""

import time
from itertools import islice

import numpy as np

from twenty48.evaluation.agent import Agent
from twenty48.evaluation.baselines import GreedyAgent
from twenty48.evaluation.games import timesteps


def move_latency(agent: Agent, moves: int = 60) -> float:
    """Median seconds from a board to its move at batch 1, input checks and features included."""
    seconds = []
    for timestep in islice(timesteps(GreedyAgent().choose, [0], game=agent.game_to_play()), moves):
        began = time.perf_counter()
        agent.act(timestep.boards)
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))
