"""Whole PPO iterations, rollout and update, against the stock stack with the same settings and threads."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from timeit import timeit

import psutil

from twenty48.bench.rows import BenchSettings, Row
from twenty48.core.errors import InputError
from twenty48.learners.ppo.settings import PPORun
from twenty48.runs.runner import use_machine
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.plan import Planner

Iteration = Callable[[], object]


def planned(words: list[str], threads: int) -> PPORun:
    config = Planner(Composer("train")).plan([[*words, f"threads={threads}", "device=cpu"]])[0].config
    if not isinstance(config, PPORun):
        raise InputError(f"ppo={words}: not a PPO run")
    return config


def measure(settings: BenchSettings) -> list[Row]:
    threads = settings.threads
    config = planned(settings.ppo, threads)
    results = []
    for stack in (_ours, _stock):
        # A process each, so that neither sees the other's memory or allocator settings.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results.append(pool.submit(_time, stack, config, threads, settings.seconds).result())
    (speed, memory), (stock_speed, stock_memory) = results
    what = f"PPO {' '.join(settings.ppo)}, threads={threads}"
    return [
        Row(what, speed, "steps/s", stock_speed, "stock stack"),
        Row("Its peak memory", memory, "MB", stock_memory, "stock stack"),
    ]


def _ours(config: PPORun) -> Iteration:
    from twenty48.learners.ppo.learner import PPOLearner

    return PPOLearner(config, Path()).seeded_advance


def _stock(config: PPORun) -> Iteration:
    from twenty48.bench.stock import stock_model

    model = stock_model(config)
    return lambda: model.learn(config.ppo.rollout, reset_num_timesteps=False)


def _time(
    stack: Callable[[PPORun], Iteration], config: PPORun, threads: int, seconds: float
) -> tuple[float, float]:
    """Steps a second, and the peak memory in MB."""
    use_machine(config, threads)
    # A short iteration compiles the kernels and warms torch up; a whole one would double the wait.
    short = config.ppo.model_copy(update={"n_steps": config.ppo.batch_size, "n_envs": 1})
    stack(config.model_copy(update={"ppo": short}))()
    iterate, times = stack(config), [0.0]
    while sum(times) <= seconds:
        times.append(timeit(iterate, number=1))
    return config.ppo.rollout * (len(times) - 1) / sum(times), _peak_bytes() / 1e6


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
