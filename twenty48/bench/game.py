"""The batched step with masks, on one core, against Pgx's jitted 2048.

Both step the same number of boards, 32 random moves into their games.
"""

import sys
from importlib.util import find_spec

from twenty48.bench.rows import BenchSettings, Row, calls_a_second

BATCH = 4096
_OURS = f"""
import numpy as np
from twenty48.game import batch, generators
random, states = np.random.default_rng(0), generators.generators(np.arange({BATCH}))
boards = batch.new_boards(states)
for _ in range(32):
    moves = (random.random(({BATCH}, 4)) + batch.legal_moves(boards)).argmax(axis=1)
    before = boards.copy()
    batch.step(boards, states, moves)
"""
_PGX = f"""
import os; os.environ["JAX_PLATFORMS"] = "cpu"
if hasattr(os, "sched_setaffinity"): os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import jax, pgx
env = pgx.make("2048")
step, state = jax.jit(jax.vmap(env.step)), jax.vmap(env.init)(jax.random.split(jax.random.key(0), {BATCH}))
for key in map(jax.random.key, range(1, 33)):
    moves = (jax.random.uniform(key, ({BATCH}, 4)) + state.legal_action_mask).argmax(axis=1)
    before, keys = state, jax.random.split(key, {BATCH})
    state = jax.block_until_ready(step(state, moves, keys))
"""


def measure(settings: BenchSettings) -> list[Row]:
    ours = BATCH * calls_a_second(_OURS, "batch.step(before.copy(), states, moves)", settings.seconds)
    what, call = "Batched step with masks, one core", "jax.block_until_ready(step(before, moves, keys))"
    if python := settings.pgx_python or (find_spec("pgx") and sys.executable):
        theirs = BATCH * calls_a_second(_PGX, call, settings.seconds, str(python))
        return [Row(what, ours, "steps/s", theirs, "Pgx, jitted")]
    return [Row(what, ours, "steps/s", None, "Pgx: give pgx_python=PATH")]
