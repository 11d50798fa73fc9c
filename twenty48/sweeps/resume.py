"""`resume=DIR`: the config of a named run, to continue it whatever code has changed, or to extend it."""

from pathlib import Path
from typing import Any, NamedTuple

from twenty48.core.errors import InputError
from twenty48.core.trust import require_trust
from twenty48.evaluation.loading import is_url, shipped_models
from twenty48.learners.base import checked_config
from twenty48.learners.settings import InputLocation, RunConfig
from twenty48.runs.identity import OPERATIONAL
from twenty48.runs.keys import dotted, leaves, with_value
from twenty48.storage import record
from twenty48.sweeps import inputs

EXTENDED = "extended_from"  # a setting of extended runs alone: their earlier lengths

_CHANGEABLE = ("steps", "eval", *OPERATIONAL)
_OF_THE_COMMAND = ("resume", "accept_old_code", "trusted", "hydra", "hydra/launcher")


class Resumed(NamedTuple):
    folder: Path
    info: record.RunInfo


def resumed(folder: Path, composed: dict[str, Any], typed: dict[str, str]) -> tuple[RunConfig, Resumed]:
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
            values[top] = values[top] | {(name := below or "name"): composed[top][name]}
        elif top in _CHANGEABLE:
            values[top] = composed[top]
        elif top not in _OF_THE_COMMAND:
            raise InputError(
                f"resume= keeps the run's settings: drop {key}; only {', '.join(_CHANGEABLE)} can change"
            )
    config = checked_config(values, mark_inputs=True)
    values = config.model_dump(mode="json") | {"output_dir": str(config.output_dir.absolute())}
    for path, location in leaves(config):
        if isinstance(location, InputLocation) and not is_url(location):
            key = dotted(path)
            known = info.inputs.get(key, record.Input(content=""))
            locations = (
                [typed[key]]
                if key in typed
                else [str(folder / str(location)), str(location), *filter(None, [known.typed])]
            )
            values = with_value(values, path, _same_input(key, locations, location.kind, known.content))
    return checked_config(values, mark_inputs=True), Resumed(folder, info)


def _same_input(key: str, locations: list[str], kind: str, content: str) -> str:
    """The first of the locations that holds what the run began with."""
    fault = f"is not at {locations[-1]} any more"
    for location in locations:
        if not (Path(location).expanduser().exists() or location in shipped_models()):
            continue
        found = str(inputs.find_input(location, kind))
        if inputs.content(found, kind).startswith(content):
            return found
        fault = f"has changed since the run began ({found})"
    raise InputError(f"the run's input {key} {fault}: add ++{key}=FOLDER, where it is as it was")
