"""`resume=DIR`: a job that continues a named run whatever has changed, or extends it."""

from pathlib import Path
from typing import Any

import yaml

from twenty48 import record
from twenty48.config.base import checked
from twenty48.config.run import config_class
from twenty48.errors import InputError
from twenty48.runs.job import Job
from twenty48.sources import code_digest

_CHANGEABLE = ("steps", "threads", "device", "tracker", "output_dir", "checkpoint_seconds", "notes")


def resumed_job(folder: Path, typed: dict[str, Any], given: list[str], command: str) -> Job:
    """The run's stored config, with the `given` keys taken from the command line's `typed` values."""
    if not (folder / record.RUN).is_file():
        raise InputError(f"resume={folder}: not a run folder ({record.RUN} is missing)")
    info, result, stored = record.read_info(folder), record.read_result(folder), _read_config(folder)
    changed = {key.partition(".")[0] for key in given} - {"resume", "hydra", "hydra/launcher"}
    if fixed := changed - {*_CHANGEABLE}:
        raise InputError(
            f"resume= keeps the run's settings: drop {min(fixed)}; only {', '.join(_CHANGEABLE)} can change"
        )
    changes = {key: typed[key] for key in changed}
    if "tracker" in changed:  # what was not typed stays, so that the run keeps its W&B project
        keys = [key.partition(".")[2] or "name" for key in given if key.partition(".")[0] == "tracker"]
        changes["tracker"] = stored.get("tracker", {}) | {key: typed["tracker"][key] for key in keys}
    config = checked(config_class(stored.get("learner")), stored | changes)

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
            extends, folder = folder, folder.resolve().with_name(f"{folder.resolve().name}-to{config.steps}")
    if not code.endswith(current := code_digest(*config.code_modules())):
        notes.append("continued with changed code")
        code += f"+{current}"
    if extends and not (extends / record.CHECKPOINT).exists():
        raise InputError(f"{extends} cannot be extended: {record.CHECKPOINT} is missing")
    values = config.model_dump(mode="json")
    return Job(
        values=values,
        settings=settings,
        code=code,
        folder=folder,
        command=command,
        note="; ".join(notes),
        extends=extends,
    )


def _read_config(folder: Path) -> dict[str, Any]:
    path = folder / record.CONFIG
    try:
        return dict(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError):
        raise InputError(f"{path} is damaged") from None
