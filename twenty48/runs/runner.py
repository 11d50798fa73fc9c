"""One run from its first step to its evaluation, for any learner."""

import contextlib
import math
import time
import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np

from twenty48.core import garbage, interrupt
from twenty48.core.errors import Diverged, InputError
from twenty48.core.parts import described
from twenty48.core.trust import trusting
from twenty48.evaluation.games import play_games
from twenty48.evaluation.loading import load_agent, record_answers
from twenty48.evaluation.move_counts import MoveCounts
from twenty48.evaluation.scores import summarise, write_games
from twenty48.game import jit
from twenty48.learners.base import Learner, Metrics, checked_config
from twenty48.learners.report_spec import store_spec
from twenty48.learners.settings import RunConfig
from twenty48.networks.kernels import use_kernels
from twenty48.runs import identity
from twenty48.runs.folder import RunFolder
from twenty48.runs.job import Job
from twenty48.runs.snapshot import copy_users_source, take_snapshot
from twenty48.runs.trackers import Tracker
from twenty48.storage import record
from twenty48.storage.files import file_digest, read_arrays
from twenty48.storage.locks import locked

_CHECKPOINT_SPACING = 30  # times the duration of the last one, which keeps them under 5% of a run
_MOST_IDLE_CALLS = 1000  # of `advance` in a row, that add no step


def run(job: Job, threads: int) -> None:
    """Do what the job's folder lacks: training, from its checkpoint, and then the evaluation."""
    with contextlib.suppress(interrupt.Interrupted), locked(job.folder), trusting(job.trusted):
        if job.status() == "finished":
            return
        folder, tracker = RunFolder(job), Tracker()
        try:
            _carry_out(threads, folder, tracker)
        except interrupt.Interrupted:
            folder.update(status="finished" if folder.is_trained else "interrupted", error=None)
        except Exception as error:
            folder.fail(str(error) if isinstance(error, InputError | Diverged | OSError) else repr(error))
            with (job.folder / record.LOG).open("a", encoding="utf-8") as log:
                traceback.print_exc(file=log)
        finally:
            tracker.close()


def _carry_out(threads: int, folder: RunFolder, tracker: Tracker) -> None:
    config = checked_config(folder.job.values)
    _require_code_as_planned(config, folder.job)
    config = config.changed(threads=(threads := config.threads or threads), device=folder.job.device)
    config = config.changed(device=use_machine(config, threads))
    outcome: dict[str, Any] = {"status": "finished", "error": None}
    if folder.is_trained:
        tracker.start(config, folder.job)
    else:
        folder.begin(config.device, threads)
        copy_users_source(folder.job.targets, folder.path / record.SOURCE / folder.job.snapshot.code)
        outcome["summary"] = _train(config, folder, tracker)
    outcome["weights"] = file_digest(identity.product(folder.path))
    if config.learner.factory.product == "model":
        _evaluate(config, folder, outcome)
    else:
        folder.update(**outcome)


def _evaluate(config: RunConfig, folder: RunFolder, outcome: dict[str, Any]) -> None:
    """Play the evaluation games, and record their scores together with the training's `outcome`."""
    arrays, _ = read_arrays(folder.path / record.MODEL, "model")
    outcome["parameters"] = sum(array.size for array in arrays.values())
    agent, counts = load_agent(folder.path, config.game, device=config.device), MoveCounts()
    seeds = config.eval.first_seed + np.arange(config.eval.games)
    games = play_games(agent, seeds, game=config.game, watch=counts.watch)
    name, summary = config.eval.name, summarise(games) | {"fixed_order_share": counts.fixed_order_share()}
    evaluations = {key: each for key, each in folder.result.evaluations.items() if key != name}
    played_by = identity.agent_digest(folder.path, outcome["weights"])
    evaluations[name] = record.Scores(eval=config.eval, agent=played_by, summary=summary)
    folder.keep_earlier_games()
    write_games(folder.path / record.GAMES, games)
    record.earlier_games(folder.path, name).unlink(missing_ok=True)
    folder.update(**outcome, score_mean=summary["score_mean"], evaluation=summary, evaluations=evaluations)
    if config.tracker.name == "wandb":
        from twenty48.evaluation.replay import write_median_gif

        with contextlib.suppress(Exception):  # the run is finished, whatever becomes of its replay
            write_median_gif(agent, config.game, games, folder.path / record.MEDIAN_GAME)


def _require_code_as_planned(config: RunConfig, job: Job) -> None:
    now = take_snapshot(config, job.targets, {})
    if now.code != job.snapshot.code:
        raise InputError("the code has changed since this sweep began: run the command again")
    if changed := job.snapshot.answered_otherwise(now):
        raise InputError(
            f"{changed[0]} answers differently than when this sweep began: run the command again"
        )


def use_machine(config: RunConfig, threads: int) -> str:
    """Set the thread counts and the kernels, and return the device to train on."""
    jit.set_threads(threads)
    if not config.learner.factory.uses_torch:
        return "cpu"
    import torch
    from threadpoolctl import threadpool_limits

    from twenty48.networks.devices import pick_device

    use_kernels(config.kernels)
    torch.set_num_threads(threads)
    threadpool_limits(threads, "blas")
    return pick_device(config.device)


def _train(config: RunConfig, folder: RunFolder, tracker: Tracker) -> dict[str, Any]:
    """Leaves the product in the folder, and returns the learner's summary."""
    config.preflight()
    learner: Learner = config.learner.factory(config, folder.path)
    learner.state()  # what cannot be saved is refused now, and not at the first checkpoint
    store_spec(type(learner), folder.path)
    folder.rewind(learner)
    tracker.start(config, folder.job)
    try:
        _advance_to_the_end(learner, config, folder, tracker)
    except interrupt.Interrupted:
        folder.checkpoint(learner)
        raise
    learner.save()
    if not identity.product(folder.path).exists():
        raise InputError(f"{config.learner.target}.save should write a {learner.product}, but wrote none")
    if learner.product == "model":
        record_answers(folder.path)
    return dict(learner.summary())


def _advance_to_the_end(learner: Learner, config: RunConfig, folder: RunFolder, tracker: Tracker) -> None:
    garbage.collect_as_usual()
    due = time.monotonic() + config.checkpoint_seconds
    seconds, idle = folder.result.train_seconds, 0
    last_steps, last_seconds = learner.steps, seconds
    while not learner.finished:
        interrupt.check()
        began, before = jit.clock(), learner.steps
        metrics = learner.seeded_advance()
        seconds += jit.clock() - began
        learner.steps = int(learner.steps)
        if (idle := 0 if learner.steps > before else idle + 1) > _MOST_IDLE_CALLS:
            raise InputError(f"{config.learner.target}.advance should add to self.steps, but does not")
        folder.update(steps=learner.steps, train_seconds=seconds)
        if row := _finite(metrics, config.learner.target):
            speed = (learner.steps - last_steps) / max(seconds - last_seconds, 1e-9)
            last_steps, last_seconds = learner.steps, seconds
            row = {"global_step": learner.steps, "train_seconds": seconds, "speed": speed, **row}
            folder.log(row)
            tracker.log(row)
        if learner.finished or time.monotonic() >= due:
            began = time.monotonic()
            folder.checkpoint(learner)
            now = time.monotonic()
            due = now + max(config.checkpoint_seconds, _CHECKPOINT_SPACING * (now - began))


def _finite(metrics: Mapping[str, Any], learner: str) -> Metrics:
    """Some metrics are undefined at times, such as explained variance when all returns are equal."""
    try:
        return {name: float(value) for name, value in metrics.items() if math.isfinite(value)}
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{learner}.advance should give a dict of numbers, but gave {described(metrics)}"
        ) from None
