"""Print Pgx's steps a second on one core, timed as in game.py. A script for any interpreter that has Pgx."""

import os
import sys
import time


def steps_a_second(batch: int, moves: int, seconds: float) -> float:
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import jax
    import pgx

    env = pgx.make("2048")
    start_games, step = jax.jit(jax.vmap(env.init)), jax.jit(jax.vmap(env.step))

    @jax.jit
    def choose(key: jax.Array, legal: jax.Array) -> tuple[jax.Array, jax.Array]:
        return (jax.random.uniform(key, legal.shape) + legal).argmax(axis=1), jax.random.split(key, batch)

    times: list[float] = []
    while sum(times[moves:]) < seconds:
        state = start_games(jax.random.split(jax.random.key(len(times)), batch))
        for _ in range(moves):
            actions, keys = jax.block_until_ready(choose(jax.random.key(len(times)), state.legal_action_mask))
            start = time.perf_counter()
            state = jax.block_until_ready(step(state, actions, keys))
            times.append(time.perf_counter() - start)
    return batch * len(times[moves:]) / sum(times[moves:])


if __name__ == "__main__":
    print(steps_a_second(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
