"""Which run a request is, and where it lies: once in each `output_dir`, under runs/."""

import os
import re
import sys
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from twenty48.core.answers import Answers
from twenty48.core.errors import InputError
from twenty48.core.sources import digest
from twenty48.core.trust import trusting
from twenty48.evaluation.loading import is_url
from twenty48.learners.base import checked_config
from twenty48.learners.settings import InputLocation, RunConfig
from twenty48.runs.job import Job
from twenty48.runs.keys import Key, dotted, leaves, settings_in_use, targets_in_use, with_value
from twenty48.runs.snapshot import take_snapshot
from twenty48.storage import record
from twenty48.sweeps import inputs
from twenty48.sweeps.earlier import RUNS, EarlierRun, EarlierRuns, newest_acceptable
from twenty48.sweeps.plan import Request
from twenty48.sweeps.resume import EXTENDED, Resumed


class Store:
    def __init__(self, command: str) -> None:
        self._command = command
        self._earlier = cache(EarlierRuns)
        self._answers: dict[str, Answers] = {}
        self._names: dict[str, str] = {}
        self.jobs: dict[Request, Job] = {}

    def look_again(self) -> None:
        """For runs that have been trained since."""
        self._earlier.cache_clear()

    def is_ready(self, request: Request) -> bool:
        return all(
            need in self.jobs and self.jobs[need].status() == "finished" for need in request.needs.values()
        )

    def identify(self, request: Request) -> Job:
        """For a request whose inputs exist."""
        config, values = request.config, request.config.model_dump(mode="json")
        if request.needs:
            for key, need in request.needs.items():
                values = with_value(values, key, str(self.jobs[need].folder.resolve()))
            config = checked_config(values, mark_inputs=True)
        locations = {key: leaf for key, leaf in leaves(config) if isinstance(leaf, InputLocation)}
        contents = {
            dotted(key): inputs.content(str(location), location.kind) for key, location in locations.items()
        }
        targets = targets_in_use(config).union(*map(inputs.playing_code, locations.values()))
        with trusting(request.trusted):
            snapshot = take_snapshot(config, targets, self._answers)
        settings = settings_in_use(config, contents)
        if request.resumed:
            fields = _continued(request.resumed, config, snapshot)
        else:
            fields = {
                "settings": settings,
                "code": snapshot.code,
                **self._locate(request, settings, snapshot),
            }
            fields["inputs"] = {
                dotted(key): self._input(request, key, contents[dotted(key)])
                for key, location in locations.items()
                if not is_url(location)
            }
        portable = {key: value for key, value in values.items() if key != "output_dir"}
        for key, location in locations.items():
            portable = with_value(portable, key, inputs.portable(str(location), fields["folder"]))
        self.jobs[request] = job = Job(
            **fields,
            values=values,
            portable_values=portable,
            unit=config.learner.factory.unit,
            snapshot=snapshot,
            targets=sorted(targets),
            device="cpu" if config.device == "auto" and not config.gains_from_a_gpu() else config.device,
            memory=config.memory(),
            factors=request.factors,
            wandb_run=request.wandb_run,
            command=self._command,
            trusted=sorted(request.trusted),
            python_path=[os.path.abspath(entry) for entry in sys.path],  # noqa: PTH100
            working_folder=Path.cwd(),
        )
        return job

    def _input(self, request: Request, key: Key, content: str) -> record.Input:
        need = request.needs.get(key)
        if not (need and need.follows_seed):
            return record.Input(content=content, typed=request.typed_inputs.get(dotted(key)))
        made = self.jobs[need]
        return record.Input(
            content=content,
            recipe=f"recipe@{digest(record.with_recipes(made.settings, made.inputs), made.code)}",
            fixed=sorted(record.fixed_inputs(made.settings, made.inputs)),
        )

    def _locate(
        self, request: Request, settings: dict[str, Any], snapshot: record.Snapshot
    ) -> dict[str, Any]:
        """The job's folder, and what it takes from an earlier run."""
        config = request.config
        runs = self._earlier(config.output_dir).of_seed(config.seed)
        same = [run for run in runs if run.is_same(settings, snapshot)]
        finished = [run for run in same if run.is_finished]
        if request.keys.accept_old_code and not finished:
            with trusting(request.trusted):
                if old := newest_acceptable(runs, settings, snapshot):
                    return {"folder": old.folder, "accepts": True}
        if same:
            return {"folder": (finished or same)[0].folder}
        # Requests that differ only in name share the first one's folder.
        fingerprint = digest(settings, config.seed, snapshot.model_dump())
        name = self._names.setdefault(fingerprint, f"{file_name(config.exp)}-seed{config.seed}-{fingerprint}")
        folder = _free_folder(config.output_dir / RUNS / name, settings, snapshot)
        return {"folder": folder, **_trained_alike(runs, config, settings, snapshot)}


def _free_folder(wanted: Path, settings: dict[str, Any], snapshot: record.Snapshot) -> Path:
    """A folder of this name may hold another run by now, through `resume=` or `accept_old_code`."""
    folder, numbers = wanted, count(2)
    while (folder / record.RUN).exists():
        if EarlierRun(folder, record.read_info(folder)).is_same(settings, snapshot):
            break  # another process has just begun it
        folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")
    return folder


def _trained_alike(
    runs: list[EarlierRun], config: RunConfig, settings: dict[str, Any], snapshot: record.Snapshot
) -> dict[str, Any]:
    """A run that differs only in keys that are read after training lends its last checkpoint."""
    for run in runs if config.after_training else ():
        theirs = {key: run.info.settings[key] for key in config.after_training if key in run.info.settings}
        is_whole = run.is_finished and (run.folder / record.CHECKPOINT).exists()
        if run.is_same(settings | theirs, snapshot) and is_whole:
            changed = [key for key in theirs if theirs[key] != settings.get(key)]
            return {"extends": run.folder, "note": f"training does not depend on {', '.join(changed)}"}
    return {}


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:80] or "_"


def _continued(run: Resumed, config: RunConfig, snapshot: record.Snapshot) -> dict[str, Any]:
    """A resumed run keeps its identity, and adds to it what makes it unlike a plain one."""
    (folder, info), result = run, record.read_result(run.folder)
    settings, code, notes, extends = info.settings, info.code, [], None
    if config.steps != (before := settings["steps"]):
        if config.steps < before:
            raise InputError(f"steps={config.steps}: resume= can only extend the run's {before} steps")
        # Its schedules differ from those of a run that was this long from the start.
        settings = settings | {
            "steps": config.steps,
            EXTENDED: [*settings.get(EXTENDED, []), before],
        }
        notes.append(f"extended from {before} to {config.steps} steps")
        if result.status == "finished":
            if result.steps < before:
                raise InputError(f"{folder} ended before its {before} steps, so more would change nothing")
            if not (folder / record.CHECKPOINT).exists():
                raise InputError(f"{folder} cannot be extended: {record.CHECKPOINT} is missing")
            extends, folder = folder, folder.with_name(f"{folder.name}-to{config.steps}")
    if not code.endswith(snapshot.code) or info.snapshot.answered_otherwise(snapshot):
        notes.append("continued with changed code")
        code += f"+{snapshot.code}"
    fields = {"settings": settings, "code": code, "folder": folder, "inputs": info.inputs}
    return fields | {"note": "; ".join(notes), "extends": extends}
