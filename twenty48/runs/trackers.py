"""Trackers mirror the run folder. None of their failures reaches the run."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, Self

from twenty48.core.interrupt import Interrupted
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import Games
from twenty48.learners.base import Metrics
from twenty48.learners.settings import RunConfig
from twenty48.runs.folder import RunFolder
from twenty48.runs.wandb_copies import RunCopy, final_numbers, run_upload
from twenty48.runs.wandb_session import wandb_mode
from twenty48.storage import record
from twenty48.storage.upload import read_upload, write_upload


class Tracker(Protocol):
    """It is given every row from the run's first, and skips those that it has."""

    def log(self, row: Metrics) -> None: ...
    def conclude(self, result: record.Result) -> None: ...
    def close(self, succeeded: bool) -> object: ...


def _wandb(config: RunConfig, folder: RunFolder, mirrored_step: float) -> Tracker:
    """If the server does not take the run, it is kept offline."""
    job, mode = folder.job, wandb_mode(config.tracker.mode)
    upload = run_upload(folder.path, config.tracker, job.factors, job.wandb_run)
    try:
        return RunCopy(folder.path, upload, mode, config.output_dir, mirrored_step)
    except Exception:
        if mode != "online":
            raise
    upload = read_upload(folder.path) or upload  # it now says that the server was tried
    return RunCopy(folder.path, upload, "offline", config.output_dir, mirrored_step)


class TensorBoard:
    def __init__(self, config: RunConfig, folder: RunFolder, mirrored_step: float) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._mirrored_step = mirrored_step
        self._writer = SummaryWriter(folder.path / "tensorboard")

    def log(self, row: Metrics) -> None:
        if row["global_step"] > self._mirrored_step:
            self._write(row, row["global_step"])

    def conclude(self, result: record.Result) -> None:
        self._write(final_numbers(result), result.steps)

    def close(self, succeeded: bool) -> None:
        self._writer.close()

    def _write(self, numbers: Metrics, step: float) -> None:
        for name, value in numbers.items():
            self._writer.add_scalar(name, value, step)


class SafeTracker:
    """The run's tracker, for as long as it works."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._tracker: Tracker | None = None
        self._has_failed = False

    def start(self, config: RunConfig, mirrored_step: float) -> None:
        """Rows up to `mirrored_step` were sent before a kill. Training repeats them, the tracker must not."""
        if config.tracker.name == "none":
            return
        job, starts = self._folder.job, self._folder.info.starts
        if job.extends and mirrored_step < math.inf and starts[-2].note != job.note:
            mirrored_step = -1  # an extension is a new run with an old past
        make = _wandb if config.tracker.name == "wandb" else TensorBoard
        self._tracker = self._safely(make, config, self._folder, mirrored_step)
        for row in record.read_metrics(self._folder.path):
            self.log(row)

    def log(self, row: Metrics) -> None:
        if self._tracker and not self._has_failed:
            self._safely(self._tracker.log, row)

    def conclude(self, played: tuple[Agent, Games] | None) -> None:
        if played and self._folder.job.values["tracker"]["name"] == "wandb":
            from twenty48.evaluation.replay import write_median_gif

            with suppress(Exception, Interrupted):  # the run is finished, whatever becomes of its replay
                write_median_gif(*played, self._folder.path / record.MEDIAN_GAME)
        if self._tracker:
            self._safely(self._tracker.conclude, self._folder.result)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tracker:
            self._safely(self._tracker.close, self._folder.result.status == "finished")
        if self._tracker and not self._has_failed:
            return
        if upload := self._safely(read_upload, self._folder.path):  # W&B lacks what this start has added
            write_upload(self._folder.path, upload.model_copy(update={"is_sent": False}))

    def _safely(self, call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except Exception as error:
            if not self._has_failed:
                print(f"warning: the tracker failed, but the run loses nothing: {error!r}", file=sys.stderr)
            self._has_failed = True
            return None
