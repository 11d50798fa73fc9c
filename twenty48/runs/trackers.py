"""Trackers mirror the run folder. None of their failures reaches the run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from twenty48.learners.base import Metrics
from twenty48.learners.settings import RunConfig
from twenty48.runs.job import Job
from twenty48.runs.wandb_copies import RunCopy, final_numbers, run_upload
from twenty48.runs.wandb_session import wandb_mode
from twenty48.storage import record
from twenty48.storage.upload import read_upload, write_upload


class TensorBoard:
    def __init__(self, folder: Path) -> None:
        from torch.utils.tensorboard import SummaryWriter

        logs, steps = folder / record.TENSORBOARD, record.read_result(folder).steps
        lacking = [] if logs.exists() else record.read_metrics(folder)
        # A kill may have left rows that are later than the checkpoint. Training repeats them.
        self._folder, self._writer = folder, SummaryWriter(logs, purge_step=steps + 1)
        for row in lacking:
            self.log(row)

    def log(self, row: Metrics) -> None:
        for name, value in row.items():
            self._writer.add_scalar(name, value, row["global_step"])

    def close(self) -> None:
        result = record.read_result(self._folder)
        self.log({"global_step": result.steps} | final_numbers(result))
        self._writer.close()


def _wandb(config: RunConfig, job: Job) -> RunCopy:
    """If the server does not take the run, it is kept offline."""
    upload = run_upload(job.folder, config.tracker, job.factors, job.wandb_run)
    if (mode := wandb_mode(config.tracker.mode)) == "online":
        with suppress(Exception):
            return RunCopy(job.folder, upload, mode, config.output_dir)
        upload, mode = upload.updated(tried_online=True), "offline"
    return RunCopy(job.folder, upload, mode, config.output_dir)


class Tracker:
    """The run's copy in W&B or TensorBoard. It is given up at its first failure."""

    _copy: RunCopy | TensorBoard | None = None

    def start(self, config: RunConfig, job: Job) -> None:
        with self._safely():
            if upload := read_upload(job.folder):  # whichever tracker this start has, W&B lacks what it adds
                write_upload(job.folder, upload.updated(is_sent=False))
            if config.tracker.name == "wandb":
                self._copy = _wandb(config, job)
            elif config.tracker.name == "tensorboard":
                self._copy = TensorBoard(job.folder)

    def log(self, row: Metrics) -> None:
        if self._copy:
            with self._safely():
                self._copy.log(row)

    def close(self) -> None:
        if self._copy:
            with self._safely():
                self._copy.close()

    @contextmanager
    def _safely(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            print(f"warning: the tracker failed, but the run loses nothing: {error!r}", file=sys.stderr)
            self._copy = None
