"""One run from its first step to its evaluation, for any learner."""

import contextlib
import math
import time
import traceback

import numpy as np

from twenty48 import interrupt, record
from twenty48.config.run import RunConfig, import_named
from twenty48.errors import Diverged, InputError
from twenty48.evaluation.games import play_games
from twenty48.evaluation.loading import load_agent
from twenty48.evaluation.scores import summarise, write_games
from twenty48.game import jit
from twenty48.learner import Learner
from twenty48.runs.folder import RunFolder, locked
from twenty48.runs.job import Job
from twenty48.runs.trackers import Mirror
from twenty48.sources import code_digest

_CHECKPOINT_SPACING = 30  # times the duration of the last one, which keeps them under 5% of a run


def run(job: Job, threads: int) -> None:
    """Bring the job's folder to `finished`, `interrupted` or `failed`, continuing from its checkpoint."""
    with contextlib.suppress(interrupt.Interrupted), locked(job.folder):
        if job.status() == "finished":
            return
        folder = RunFolder(job)
        with Mirror(folder) as mirror:
            try:
                _carry_out(job.config, threads, folder, mirror)
            except interrupt.Interrupted:
                folder.update(status="interrupted")
            except Exception as error:
                expected = isinstance(error, InputError | Diverged | OSError)
                folder.fail(str(error) if expected else repr(error))
                with (job.folder / record.LOG).open("a", encoding="utf-8") as log:
                    traceback.print_exc(file=log)


def _carry_out(config: RunConfig, threads: int, folder: RunFolder, mirror: Mirror) -> None:
    threads = config.threads or threads
    config = config.model_copy(update={"threads": threads, "device": use_machine(config, threads)})
    folder.begin(config.device, threads)
    if not folder.job.code.endswith(code_digest(*config.code_modules())):
        raise InputError("the code has changed since this sweep began: run the command again")
    config.preflight()
    learner: Learner = import_named(config.learner_class)(config, folder.path)
    mirror.start(config, folder.rewind(learner))
    try:
        _train(learner, config, folder, mirror)
    except interrupt.Interrupted:
        folder.checkpoint(learner)
        raise
    learner.save()
    summary = dict(learner.summary())
    del learner  # its memory is better spent on the model that is loaded next

    if not (folder.path / record.MODEL_SPEC).exists():
        folder.update(status="finished", summary=summary)
        mirror.conclude(None)
        return
    agent = load_agent(folder.path, device=config.device)
    games = play_games(agent, config.eval.first_seed + np.arange(config.eval.games))
    write_games(folder.path / record.GAMES, games)
    evaluation = summarise(games)
    folder.update(
        status="finished", score_mean=evaluation["score_mean"], evaluation=evaluation, summary=summary
    )
    mirror.conclude((agent, games))


def use_machine(config: RunConfig, threads: int) -> str:
    """Set the thread counts, and return the device to train on."""
    jit.set_threads(threads)
    if not config.uses_torch:
        return "cpu"
    import torch

    from twenty48.nets.devices import pick_device

    torch.set_num_threads(threads)
    return pick_device(config.device)


def _train(learner: Learner, config: RunConfig, folder: RunFolder, mirror: Mirror) -> None:
    due = time.monotonic() + config.checkpoint_seconds
    seconds = folder.result.train_seconds
    last_steps, last_seconds = learner.steps, seconds
    while not learner.finished:
        interrupt.check()
        began = time.monotonic()
        metrics = learner.advance()
        seconds += time.monotonic() - began
        folder.update(steps=learner.steps, train_seconds=seconds)
        if metrics:
            speed = (learner.steps - last_steps) / (seconds - last_seconds)
            last_steps, last_seconds = learner.steps, seconds
            # Some metrics are undefined at times, such as explained variance when all returns are equal.
            row = {name: float(value) for name, value in metrics.items() if math.isfinite(value)}
            row = {"global_step": learner.steps, "train_seconds": seconds, "speed": speed, **row}
            folder.log(row)
            mirror.log(row)
        if learner.finished or time.monotonic() >= due:
            began = time.monotonic()
            folder.checkpoint(learner)
            now = time.monotonic()
            due = now + max(config.checkpoint_seconds, _CHECKPOINT_SPACING * (now - began))
