"""The value loss of one more iteration from a run's final weights, on one rollout, at several rates.

`python experiments/reproduce/value_loss.py RUN`
"""

import sys
from pathlib import Path

import numpy as np

import twenty48
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.ppo.settings import PPORun
from twenty48.storage import record

folder = Path(sys.argv[1])
values = record.read_config(folder) | {"output_dir": "outputs"}
for rate in (5e-5, 3e-4, 1e-3):
    learner = PPOLearner(
        PPORun.model_validate(values | {"ppo": values["ppo"] | {"learning_rate": rate}}), folder
    )
    learner.network.load_state_dict(twenty48.load(folder).network.state_dict())
    logged, buffer = learner.seeded_advance()["train/value_loss"], learner.model.rollout_buffer
    before = np.mean((buffer.returns - buffer.values) ** 2)
    print(f"rate {rate:g}: {before:,.0f} before the update, {logged:,.0f} logged")
