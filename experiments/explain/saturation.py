"""How saturated the critics of these runs end: `python saturation.py RUN...`"""

import sys

import numpy as np
import torch

import twenty48
from twenty48.evaluation.games import timesteps

for folder in sys.argv[1:]:
    agent = twenty48.load(folder)
    boards = np.concatenate([timestep.boards.copy() for timestep in timesteps(agent.choose, np.arange(10))])
    *layers, last = agent.network.critic
    with torch.no_grad():
        hidden = torch.nn.Sequential(*layers)(agent.network.trunks[-1](boards))
        share, values = (hidden.abs() > 0.99).float().mean(), last(hidden)
    print(f"{folder}: {share:.0%} saturated, value {values.mean():.1f} ± {values.std():.2f}")
