"""Which run a request is, and where it lies: once in each `output_dir`, under runs/."""

import os
import re
import sys
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from twenty48.core.answers import Answers
from twenty48.core.sources import digest
from twenty48.core.trust import trusting
from twenty48.learners.base import checked_config
from twenty48.learners.settings import RunConfig
from twenty48.runs.identity import content, model_targets
from twenty48.runs.job import Job
from twenty48.runs.keys import Key, dotted, settings_in_use, targets_in_use, with_value
from twenty48.runs.snapshot import take_snapshot
from twenty48.storage import record
from twenty48.storage.study import RUNS
from twenty48.sweeps import inputs
from twenty48.sweeps.earlier import Action, EarlierRun, earlier_runs, newest_acceptable, next_action
from twenty48.sweeps.plan import Request
from twenty48.sweeps.progress import counting
from twenty48.sweeps.resume import continued


class Store:
    def __init__(self, command: str) -> None:
        self._command = command
        self._earlier = cache(earlier_runs)
        self._answers: dict[str, Answers] = {}
        self._names: dict[str, str] = {}
        self._planned: set[Path] = set()

    def identify(self, requests: list[Request]) -> list[Job]:
        """Give each request its job, once its inputs exist. Some may share one. Nothing is written."""
        self._earlier.cache_clear()  # runs may have been trained since
        jobs: dict[object, Job] = {}
        for request in counting(requests, "Looking for finished runs"):
            with trusting(request.trusted):
                request.job = job = self._job(request)
            jobs.setdefault((job.folder, job.evaluation), job)
            self._planned.add(job.folder)
        return list(jobs.values())

    def explain(self, job: Job) -> tuple[Action, str]:
        earlier = self._earlier(Path(job.values["output_dir"]), job.values["seed"])
        with trusting(job.trusted):
            return next_action(job, [run for run in earlier if run.folder not in self._planned])

    def _job(self, request: Request) -> Job:
        config, values = request.config, request.config.model_dump(mode="json")
        if made := {key: need.job for key, need in request.needs.items() if need.job}:
            for key, job in made.items():
                values = with_value(values, key, str(job.folder.resolve()))
            config = checked_config(values, mark_inputs=True)
        locations = inputs.on_disk(config)
        contents = {dotted(key): content(Path(each), each.kind) for key, each in locations.items()}
        agents = [Path(each) for each in locations.values() if each.kind == "agent"]
        targets = targets_in_use(config).union(*map(model_targets, agents))
        settings, snapshot = settings_in_use(config, contents), take_snapshot(config, targets, self._answers)
        if request.resumed:
            fields = continued(request.resumed, config, snapshot)
        else:
            fields = self._locate(request, settings, snapshot) | {
                "settings": settings,
                "code": snapshot.code,
                "inputs": {dotted(key): _input(request, key, contents[dotted(key)]) for key in locations},
            }
        portable = {key: value for key, value in values.items() if key != "output_dir"}
        for key, location in locations.items():
            portable = with_value(portable, key, inputs.portable(str(location), fields["folder"]))
        return Job(
            **fields,
            values=values,
            portable_values=portable,
            evaluation=config.evaluation,
            unit=config.learner.factory.unit,
            snapshot=snapshot,
            targets=sorted(targets),
            device=request.device,
            memory=config.memory(),
            factors=request.factors,
            wandb_run=request.wandb_run,
            command=self._command,
            trusted=sorted(request.trusted),
            python_path=[os.path.abspath(entry) for entry in sys.path],  # noqa: PTH100
            working_folder=Path.cwd(),
        )

    def _locate(
        self, request: Request, settings: dict[str, Any], snapshot: record.Snapshot
    ) -> dict[str, Any]:
        """The job's folder, and what it takes from an earlier run."""
        config = request.config
        runs = self._earlier(config.output_dir, config.seed)
        same = [run for run in runs if run.is_same(settings, snapshot)]
        finished = [run for run in same if run.is_finished]
        may_accept = request.keys.accept_old_code and not finished
        if may_accept and (old := newest_acceptable(runs, settings, snapshot)):
            return {"folder": old.folder, "accepts": True}
        if same:
            return {"folder": (finished or same)[0].folder}
        # Requests that differ only in name share the first one's folder.
        fingerprint = digest(settings, config.seed, snapshot.model_dump())
        name = self._names.setdefault(fingerprint, f"{file_name(config.exp)}-seed{config.seed}-{fingerprint}")
        folder = _free_folder(config.output_dir / RUNS / name, settings, snapshot)
        return {"folder": folder, **_trained_alike(runs, config, settings, snapshot)}


def _input(request: Request, key: Key, content: str) -> record.Input:
    need = request.needs.get(key)
    if not (need and need.follows_seed and (made := need.job)):
        return record.Input(content=content, typed=request.typed_inputs.get(dotted(key)))
    return record.Input(
        content=content,
        recipe=f"recipe@{digest(record.with_recipes(made.settings, made.inputs), made.code)}",
        fixed=sorted(record.fixed_inputs(made.settings, made.inputs)),
    )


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
