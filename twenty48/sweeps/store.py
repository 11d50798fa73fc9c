"""Which run a request is, and where it lies: once in each `output_dir`, under runs/."""

import os
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.parts import targets
from twenty48.evaluation.loading import is_url
from twenty48.learners.base import checked_config
from twenty48.learners.settings import Place, RunConfig
from twenty48.runs.identity import digest_of_code, fingerprint
from twenty48.runs.job import Job
from twenty48.storage import record
from twenty48.sweeps import inputs
from twenty48.sweeps.keys import dotted, leaves, settings_in_use, with_value
from twenty48.sweeps.plan import Request
from twenty48.sweeps.resume import Resumed

RUNS = "runs"


class Store:
    def __init__(self, command: str) -> None:
        self._command = command
        self._folders = cache(_folders_by_fingerprint)
        self.jobs: dict[Request, Job] = {}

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
            config = checked_config(values, with_places=True)
        places = {key: leaf for key, leaf in leaves(config) if isinstance(leaf, Place)}
        contents = {dotted(key): inputs.content(str(place), place.kind) for key, place in places.items()}
        names = {
            *targets([getattr(leaf, "root", None) for _, leaf in leaves(config)]),
            *(part.target for part in config.implied_parts()),
            *(name for place in places.values() for name in inputs.playing_code(place)),
        }
        fields: dict[str, Any] = {
            "settings": settings_in_use(config, contents),
            "code": digest_of_code(names),
        }
        if request.resumed:
            fields = _continued(request.resumed, config, fields["code"])
        else:
            fields["folder"] = self._folder(
                config, fingerprint(fields["settings"], config.seed, fields["code"])
            )
            fields["inputs"] = {
                dotted(key): record.Input(
                    content=contents[dotted(key)], typed=request.typed_inputs.get(dotted(key))
                )
                for key, place in places.items()
                if not is_url(place)
            }
        portable = {key: value for key, value in values.items() if key != "output_dir"}
        for key, place in places.items():
            portable = with_value(portable, key, inputs.portable(str(place), fields["folder"]))
        self.jobs[request] = job = Job(
            **fields,
            values=values,
            portable_values=portable,
            unit=config.learner.factory.unit,
            targets=sorted(names),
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

    def _folder(self, config: RunConfig, wanted: str) -> Path:
        """The fingerprint is in the name, but `resume=` can have changed what a folder holds."""
        candidates = self._folders(config.output_dir / RUNS)[wanted]
        for folder in candidates:
            if not (folder / record.RUN).exists():
                return folder
            info = record.read_info(folder)
            if fingerprint(info.settings, info.seed, info.code) == wanted:
                return folder
        name = f"{name_stem(config.exp, config.seed)}-{wanted}"
        names = (f"{name}-{n}" if n > 1 else name for n in range(1, len(candidates) + 2))
        folders = (config.output_dir / RUNS / each for each in names)
        candidates.append(next(folder for folder in folders if folder not in candidates))
        return candidates[-1]


def name_stem(exp: str, seed: int) -> str:
    return f"{file_name(exp)}-seed{seed}"


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:80] or "_"


def _folders_by_fingerprint(runs: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for folder in sorted(runs.glob("*-seed*")):
        if match := re.search(r"-([0-9a-f]{12})(-\d+)?$", folder.name):
            found[match[1]].append(folder)
    return found


def _continued(run: Resumed, config: RunConfig, current_code: str) -> dict[str, Any]:
    """A resumed run keeps its identity, and adds to it what makes it unlike a plain one."""
    (folder, info), result = run, record.read_result(run.folder)
    settings, code, notes, extends = info.settings, info.code, [], None
    if config.steps != (before := settings["steps"]):
        if config.steps < before:
            raise InputError(f"steps={config.steps}: resume= can only extend the run's {before} steps")
        # Its schedules differ from those of a run that was this long from the start.
        settings = settings | {
            "steps": config.steps,
            "extended_from": [*settings.get("extended_from", []), before],
        }
        notes.append(f"extended from {before} to {config.steps} steps")
        if result.status == "finished":
            if result.steps < before:
                raise InputError(f"{folder} ended before its {before} steps, so more would change nothing")
            if not (folder / record.CHECKPOINT).exists():
                raise InputError(f"{folder} cannot be extended: {record.CHECKPOINT} is missing")
            extends, folder = folder, folder.with_name(f"{folder.name}-to{config.steps}")
    if not code.endswith(current_code):
        notes.append("continued with changed code")
        code += f"+{current_code}"
    fields = {"settings": settings, "code": code, "folder": folder, "inputs": info.inputs}
    return fields | {"note": "; ".join(notes), "extends": extends}
