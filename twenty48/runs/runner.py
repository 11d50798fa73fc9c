"""One run from its first step to its evaluation, for any learner."""

import contextlib
import traceback
from typing import Any

from twenty48.core import interrupt
from twenty48.core.errors import Diverged, InputError
from twenty48.core.trust import trusting
from twenty48.game import jit
from twenty48.learners.base import checked_config
from twenty48.learners.settings import RunConfig
from twenty48.networks.kernels import use_kernels
from twenty48.runs import identity
from twenty48.runs.folder import RunFolder
from twenty48.runs.job import Job
from twenty48.runs.scoring import score
from twenty48.runs.snapshot import copy_users_source, take_snapshot
from twenty48.runs.trackers import Tracker
from twenty48.runs.training import Training
from twenty48.storage import record
from twenty48.storage.files import file_digest
from twenty48.storage.locks import locked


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
    # Threads that wait for each other use CPU time, so a timed run's score would depend on the spare cores.
    threads = config.threads or (1 if config.seconds else threads)
    config = config.updated(threads=threads, device=folder.job.device)
    config = config.updated(device=use_machine(config, threads))
    outcome: dict[str, Any] = {"status": "finished", "error": None}
    if folder.is_trained:
        tracker.start(config, folder.job)
    else:
        folder.begin(config.device, threads)
        copy_users_source(folder.job.targets, folder.path / record.SOURCE / folder.job.snapshot.code)
        config.preflight()
        training = Training(config, folder, tracker)
        tracker.start(config, folder.job)
        outcome |= {"summary": training.run(), "progress": 1}
    outcome["weights"] = file_digest(identity.product(folder.path))
    if config.learner.factory.product == "model":
        score(config, folder, outcome)
    else:
        folder.update(**outcome)


def _require_code_as_planned(config: RunConfig, job: Job) -> None:
    now = take_snapshot(config, job.targets, {})
    if now.code != job.snapshot.code or config.evaluation != job.evaluation:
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
