"""`resume=DIR`: the config of a named run, to continue it whatever code has changed, or to extend it."""

from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.trust import require_trust
from twenty48.evaluation.loading import shipped_models
from twenty48.learners.base import checked_config
from twenty48.learners.settings import RunConfig
from twenty48.runs.identity import OPERATIONAL, content
from twenty48.runs.keys import dotted, with_value
from twenty48.storage import record
from twenty48.sweeps import inputs
from twenty48.sweeps.earlier import EXTENDED, EarlierRun

_CHANGEABLE = ("steps", "seconds", "eval", "judge", *OPERATIONAL)
_OF_THE_COMMAND = ("resume", "dry_run", "accept_old_code", "trusted", "hydra", "hydra/launcher")


def resumed(folder: Path, composed: dict[str, Any], typed: dict[str, str]) -> tuple[RunConfig, EarlierRun]:
    """The run's stored config, with the `typed` keys taken from what the command line has `composed`."""
    if not (folder / record.RUN).is_file():
        raise InputError(f"resume={folder}: not a run folder ({record.RUN} is missing)")
    folder = folder.resolve()
    info, values = record.read_info(folder), record.read_config(folder)
    require_trust(values, folder / record.CONFIG)
    in_outputs = folder.parent.name in ("runs", info.study)
    values["output_dir"] = str(folder.parents[1] if in_outputs else folder.parent)

    for key in typed.keys() - info.inputs.keys():
        top, _, below = key.partition(".")
        if top in ("tracker", "eval"):  # what was not typed stays, so that the run keeps its W&B project
            name = below.partition(".")[0] or "name"
            values[top] = values[top] | {name: composed[top][name]}
        elif top in _CHANGEABLE:
            values[top] = composed[top]
        elif top not in _OF_THE_COMMAND:
            raise InputError(
                f"resume= keeps the run's settings: drop {key}; only {', '.join(_CHANGEABLE)} can change"
            )
    config = checked_config(values, mark_inputs=True)
    if (unit := "seconds" if "seconds" in info.settings else "steps") != config.length[0] or (
        unit == "seconds" and "steps" in typed
    ):
        raise InputError(
            f"resume= keeps the run's settings: its length is in {unit}, so extend it with {unit}="
        )
    if config.eval.in_training != {
        key: each for key, each in info.settings.items() if key.startswith("eval.")
    }:
        raise InputError("resume= keeps the run's settings: eval.times and eval.keep act during training")
    values = config.model_dump(mode="json") | {"output_dir": str(config.output_dir.absolute())}
    for path, location in inputs.on_disk(config).items():
        key = dotted(path)
        known = info.inputs.get(key, record.Input(content=""))
        former = [str(folder / str(location)), str(location), *filter(None, [known.typed])]
        places = [typed[key]] if key in typed else former
        values = with_value(values, path, _same_input(key, places, location.kind, known.content))
    return checked_config(values, mark_inputs=True), EarlierRun(folder, info)


def _same_input(key: str, locations: list[str], kind: str, known: str) -> str:
    """The first of the locations that holds what the run began with."""
    fault = f"is not at {locations[-1]} any more"
    for location in locations:
        if not (Path(location).expanduser().exists() or location in shipped_models()):
            continue
        found = str(inputs.find_input(location, kind))
        if content(Path(found), kind).startswith(known):
            return found
        fault = f"has changed since the run began ({found})"
    raise InputError(f"the run's input {key} {fault}: add ++{key}=FOLDER, where it is as it was")


def continued(run: EarlierRun, config: RunConfig, snapshot: record.Snapshot) -> dict[str, Any]:
    """A resumed run keeps its identity, and adds to it what makes it unlike a plain one."""
    folder, info, result = run.folder, run.info, record.read_result(run.folder)
    settings, code, notes, extends = info.settings, info.code, [], None
    unit, length = config.length
    if length != (before := settings[unit]):
        if length < before:
            raise InputError(f"{unit}={length}: resume= can only extend the run's {before} {unit}")
        # Its schedules differ from those of a run that was this long from the start.
        settings = settings | {unit: length, EXTENDED: [*settings.get(EXTENDED, []), before]}
        notes.append(f"extended from {before} to {length} {unit}")
        if result.status == "finished":
            if unit == "steps" and result.steps < before:
                raise InputError(f"{folder} ended before its {before} steps, so more would change nothing")
            if not (folder / record.CHECKPOINT).exists():
                raise InputError(f"{folder} cannot be extended: {record.CHECKPOINT} is missing")
            extends, folder = folder, folder.with_name(f"{folder.name}-to{length}")
    if not code.endswith(snapshot.code) or info.snapshot.answered_otherwise(snapshot):
        notes.append("continued with changed code")
        code += f"+{snapshot.code}"
    fields = {"settings": settings, "code": code, "folder": folder, "inputs": info.inputs}
    return fields | {"note": "; ".join(notes), "extends": extends}
