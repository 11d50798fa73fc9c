"""Writing a run folder. Only the holder of its lock may."""

from __future__ import annotations

import json
import os
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twenty48.learners.state import State
from twenty48.runs import provenance
from twenty48.runs.job import Job
from twenty48.storage import record
from twenty48.storage.files import link_or_copy, read_arrays, write_arrays, write_json, write_yaml
from twenty48.storage.upload import UPLOAD, new_id

if TYPE_CHECKING:  # a job's supervisor uses this module, and should not wait for Numba
    from twenty48.learners.base import Learner, Metrics

_POSITION = {"steps", "progress", "train_seconds", "cpu_seconds", "clock"}  # which a checkpoint records


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class RunFolder:
    def __init__(self, job: Job) -> None:
        self.job, self.path = job, job.folder
        names = {key: job.values[key] for key in ("exp", "seed", "budget")}
        self.result = job.result() or record.Result(status="running", **names)
        self._written = 0.0

    @property
    def is_trained(self) -> bool:
        return self.result.status == "finished"

    def begin(self, device: str, threads: int) -> None:
        """Record this start."""
        job, values = self.job, self.job.values
        study = values["study"] or {}
        earlier = record.read_info(self.path) if (self.path / record.RUN).exists() else None
        if job.extends and not earlier:
            leave = shutil.ignore_patterns(*record.OUTCOME, UPLOAD, record.CHECKPOINT, ".*")
            shutil.copytree(job.extends, self.path, ignore=leave, dirs_exist_ok=True)
            link_or_copy(job.extends / record.CHECKPOINT, self.path / record.CHECKPOINT)
            earlier = record.read_info(job.extends).updated(id=new_id())
        start = record.Start(
            time=_now(),
            command=job.command,
            from_step=0,
            code=job.snapshot.code,
            versions=provenance.versions(),
            hardware=provenance.hardware(device, threads),
            note=job.note,
        )
        info = record.RunInfo(
            **self._identity(),
            id=earlier.id if earlier else new_id(),
            **{key: values[key] for key in ("exp", "seed", "notes")},
            eval=job.evaluation,
            study=study.get("name"),
            baseline=study.get("baseline"),
            question=study.get("question", ""),
            accepted=earlier.accepted if earlier else [],
            starts=[*earlier.starts, start] if earlier else [start],
        )
        write_yaml(self.path / record.CONFIG, "config", job.portable_values)
        write_json(self.path / record.RUN, "run", info.model_dump())
        self.update(status="running", error=None, exp=values["exp"], budget=values["budget"])

    def accept(self) -> None:
        """From now on, the finished run stands for one of the present code."""
        job, info = self.job, record.read_info(self.path)
        if info.code == job.code:  # another of the sweep's requests is the same run
            return
        acceptance = record.Acceptance(time=_now(), command=job.command, earlier_code=info.code)
        self.update(status="finished")  # in the present format, since the first one needs its own run.json
        info = info.model_copy(update=self._identity() | {"accepted": [*info.accepted, acceptance]})
        write_json(self.path / record.RUN, "run", info.model_dump())

    def _identity(self) -> dict[str, Any]:
        return {key: getattr(self.job, key) for key in record.Identity.model_fields}

    def update(self, **changes: Any) -> None:
        """Change result.json. Mere progress reaches the disk once a second."""
        self.result = self.result.updated(**changes)
        if "status" in changes or time.monotonic() > self._written + 1:
            write_json(self.path / record.RESULT, "result", self.result.model_dump())
            self._written = time.monotonic()

    def fail(self, cause: str) -> None:
        if not (self.path / record.RUN).exists():  # reports list a run that died before it began, too
            self.begin("cpu", 0)
        self.update(status="finished" if self.is_trained else "failed", error=cause)

    def make_room_for_games(self) -> list[Path]:
        """Where the job's games go. Once a run has several evaluations, each has a file of its own too."""
        shared, name, earlier = self.path / record.GAMES, self.job.evaluation.name, [*self.result.evaluations]
        if earlier in ([], [name]):
            return [shared]
        if not (latest := record.named_games(self.path, earlier[-1])).exists() and shared.exists():
            link_or_copy(shared, latest)
        return [record.named_games(self.path, name), shared]

    def log(self, row: Metrics) -> None:
        with (self.path / record.METRICS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

    def checkpoint(self, learner: Learner) -> None:
        began = time.monotonic()
        with (self.path / record.METRICS).open("ab") as metrics:
            os.fsync(metrics.fileno())
            position = {"metrics_bytes": metrics.tell(), **self.result.model_dump(include=_POSITION)}
        position["ended_at_seconds"] = learner.config.seconds if self.result.progress == 1 else None
        state = learner.state()
        write_arrays(
            self.path / record.CHECKPOINT, "checkpoint", state.arrays, {"learner": state.facts, **position}
        )
        self.update(checkpoint_seconds=self.result.checkpoint_seconds + time.monotonic() - began)

    def rewind(self, clock: record.Clock) -> tuple[State | None, bool]:
        """Put the folder back to its checkpoint, or to the beginning.

        Returns the learner's state there, and whether it had used up the `seconds` that the job gives.
        """
        state = None
        facts: dict[str, Any] = {"metrics_bytes": 0, **dict.fromkeys(_POSITION, 0), "clock": clock}
        if (self.path / record.CHECKPOINT).exists():
            arrays, stored = read_arrays(self.path / record.CHECKPOINT, "checkpoint")
            state, facts = State(arrays, stored["learner"]), facts | stored
        with (self.path / record.METRICS).open("ab") as metrics:
            metrics.truncate(min(facts["metrics_bytes"], metrics.tell()))
        for steps, model in record.kept_models(self.path).items():
            if steps > facts["steps"]:
                shutil.rmtree(model)
        if clock == "wall":  # a run that is partly timed by the wall clock stays so
            facts["clock"] = clock
        self.update(status="running", **{key: facts[key] for key in _POSITION})
        limit = self.job.values["seconds"]
        return state, bool(limit) and facts.get("ended_at_seconds") == limit

    def record_resumption(self, steps: int) -> None:
        self.update(steps=steps)
        info = record.read_info(self.path)
        info.starts[-1] = info.starts[-1].updated(from_step=steps)
        write_json(self.path / record.RUN, "run", info.model_dump())
