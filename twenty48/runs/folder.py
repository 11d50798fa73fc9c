"""Writing a run folder. Only the holder of its lock may."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from twenty48 import interrupt, record
from twenty48.learner import Learner, Metrics, State
from twenty48.runs import provenance
from twenty48.runs.job import Job
from twenty48.storage import read_arrays, write_arrays, write_json, write_text

_LOCK, _FURTHEST = ".lock", ".furthest"
_OUTCOME = (record.RUN, record.RESULT, record.GAMES, record.MODEL, record.MODEL_SPEC, record.LOG)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process writes this run. The system frees the lock of a process that dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    while not lock.is_locked:
        interrupt.check()
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            continue
    try:
        yield
    finally:
        lock.release()


def is_busy(folder: Path) -> bool:
    try:
        with FileLock(folder / _LOCK, timeout=0):
            return False
    except Timeout:
        return True


class RunFolder:
    def __init__(self, job: Job) -> None:
        self.job, self.path = job, job.folder
        names = {key: job.values[key] for key in ("exp", "seed", "budget")}
        self.result = job.result() or record.Result(status="running", **names)
        self._written = 0.0

    def begin(self, device: str, threads: int) -> None:
        """Record this start."""
        job, config = self.job, self.job.config
        study = config.study
        earlier = record.read_info(self.path) if (self.path / record.RUN).exists() else None
        starts = earlier.starts if earlier else []
        if job.extends and not earlier:
            leave = shutil.ignore_patterns(*_OUTCOME, ".*", "tensorboard")
            shutil.copytree(job.extends, self.path, ignore=leave, dirs_exist_ok=True)
            starts = record.read_info(job.extends).starts
        start = record.Start(
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            command=job.command,
            from_step=0,
            code=job.code.rpartition("+")[2],
            versions=provenance.versions(),
            hardware=provenance.hardware(device, threads),
            note=job.note,
        )
        self.info = record.RunInfo(
            id=earlier.id
            if earlier
            else f"r{secrets.token_hex(6)}",  # a letter first: Hydra reads 12e34 as a number
            exp=config.exp,
            seed=config.seed,
            study=study.name if study else None,
            baseline=study.baseline if study else None,
            question=study.question if study else "",
            notes=config.notes,
            settings=job.settings,
            code=job.code,
            starts=[*starts, start],
        )
        write_json(self.path / record.RUN, "run", self.info.model_dump())
        write_text(self.path / record.CONFIG, yaml.safe_dump(job.values, sort_keys=False, allow_unicode=True))
        self.update(status="running", error=None)

    def update(self, **changes: Any) -> None:
        """Change result.json. Mere progress reaches the disk once a second."""
        self.result = self.result.model_copy(update=changes)
        if "status" in changes or time.monotonic() > self._written + 1:
            write_json(self.path / record.RESULT, "result", self.result.model_dump())
            self._written = time.monotonic()

    def fail(self, cause: str) -> None:
        if not (self.path / record.RUN).exists():  # reports list a run that died before it began, too
            self.begin("cpu", 0)
        self.update(status="failed", error=cause)

    def log(self, row: Metrics) -> None:
        with (self.path / record.METRICS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

    def checkpoint(self, learner: Learner) -> None:
        began = time.monotonic()
        with (self.path / record.METRICS).open("ab") as metrics:
            os.fsync(metrics.fileno())
            position = {"metrics_bytes": metrics.tell(), "train_seconds": self.result.train_seconds}
        state = learner.state()
        write_arrays(
            self.path / record.CHECKPOINT, "checkpoint", state.arrays, {"learner": state.facts, **position}
        )
        self.update(checkpoint_seconds=self.result.checkpoint_seconds + time.monotonic() - began)

    def rewind(self, learner: Learner) -> float:
        """Put the learner, the metrics and the result back to the last checkpoint, or to the beginning.

        Returns the furthest step that was ever logged.
        """
        mark = self.path / _FURTHEST
        steps = [row["global_step"] for row in record.read_metrics(self.path)[-1:]]
        furthest = max([float(mark.read_text()) if mark.exists() else -1, *steps])
        write_text(mark, str(furthest))
        facts: dict[str, Any] = {"metrics_bytes": 0, "train_seconds": 0}
        if (self.path / record.CHECKPOINT).exists():
            arrays, facts = read_arrays(self.path / record.CHECKPOINT, "checkpoint")
            learner.restore(State(arrays, facts["learner"]))
            self.info.starts[-1] = self.info.starts[-1].model_copy(update={"from_step": learner.steps})
            write_json(self.path / record.RUN, "run", self.info.model_dump())
        with (self.path / record.METRICS).open("ab") as metrics:
            metrics.truncate(min(facts["metrics_bytes"], metrics.tell()))
        self.update(status="running", steps=learner.steps, train_seconds=facts["train_seconds"])
        return furthest
