"""One more iteration from a run's final weights, on our stack and on the stock one, each with a new Adam.

From the repository's root: `python -m experiments.reproduce.against_stock RUN`
"""

import sys
from pathlib import Path

import numpy as np

import twenty48
from tests.learners.ppo.test_against_stock import paired_weights
from twenty48.bench.stock import stock_model
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.ppo.settings import PPORun
from twenty48.storage import record

folder = Path(sys.argv[1])
config = PPORun.model_validate(record.read_config(folder) | {"output_dir": "outputs"})
ours, stock = PPOLearner(config, folder), stock_model(config)
ours.network.load_state_dict(twenty48.load(folder).network.state_dict())
for mine, theirs in paired_weights(ours, stock):
    theirs.copy_(mine)
for model in (ours.model, stock):
    if normaliser := model.get_vec_normalize_env():
        normaliser.ret_rms.var = record.read_metrics(folder)[-1]["train/return_std"] ** 2
        normaliser.ret_rms.count = 1e12  # so that the scale stays the run's own

logged = {"ours": ours.seeded_advance(), "stock": stock.learn(config.ppo.rollout).logger.name_to_value}
for name, model in (("ours", ours.model), ("stock", stock)):
    moves = [game["l"] for game in model.ep_info_buffer]
    print(f"{name}: {np.mean(moves):.0f} ± {np.std(moves) / len(moves) ** 0.5:.0f} moves a game", end="")
    for key in ("value_loss", "explained_variance", "approx_kl", "clip_fraction"):
        print(f", {key} {logged[name][f'train/{key}']:.3f}", end="")
    print()
