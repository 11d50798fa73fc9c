"""Agents by name, folder or URL. A file can only name a kind from the table here, so no foreign code runs."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from twenty48 import record
from twenty48.config.base import Settings
from twenty48.config.run import import_named
from twenty48.errors import InputError
from twenty48.evaluation.agent import Agent
from twenty48.sources import PACKAGE
from twenty48.storage import Arrays, read_arrays, read_json, write_arrays, write_json

# Factories are imported on use, so that the cheap agents do not wait for torch.
NAMED = {
    "random": "twenty48.evaluation.baselines:RandomAgent",
    "greedy": "twenty48.evaluation.baselines:GreedyAgent",
    "expectimax": "twenty48.teacher.heuristics:symmetric_agent",
    "corner": "twenty48.teacher.heuristics:corner_agent",
}
REMOTE = "twenty48.teacher.remote:RemoteAgent"
# Each is called with the spec of model.json and the arrays of model.safetensors.
MODEL_KINDS = {
    "ppo": "twenty48.ppo.agent:load_agent",
    "ntuple": "twenty48.teacher.agent:load_agent",
    "student": "twenty48.distill.agent:load_agent",
}
SHIPPED = PACKAGE / "models"


def save_model(folder: Path, kind: str, spec: Settings, arrays: Arrays) -> None:
    write_arrays(folder / record.MODEL, "model", arrays)
    write_json(folder / record.MODEL_SPEC, "model", {"kind": kind, "spec": spec.model_dump(mode="json")})


def agent_names() -> list[str]:
    return [*NAMED, *sorted(spec.parent.name for spec in SHIPPED.glob(f"*/{record.MODEL_SPEC}"))]


def is_url(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def model_folder(source: str | os.PathLike[str]) -> Path:
    """The folder of a shipped model's name, of a run, or of one of its model files."""
    path = SHIPPED / source if source in agent_names() else Path(source).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on over-long names)
        raise InputError(f"no agent at {source}: give a run folder, or one of {', '.join(agent_names())}")
    if path.is_file():
        if path.name not in (record.MODEL, record.MODEL_SPEC):
            raise InputError(f"{path} is not a twenty48 model: give the folder that holds {record.MODEL}")
        path = path.parent
    if not (path / record.MODEL_SPEC).exists():
        raise InputError(
            f"{path} holds no model ({record.MODEL_SPEC} is missing): give a finished run's folder"
        )
    return path


def load_agent(source: str | os.PathLike[str], **options: Any) -> Agent:
    """Options that are None are left out. `device` is dropped for agents that have no use for one."""
    if isinstance(source, str) and source in NAMED:
        return _build(source, import_named(NAMED[source]), options)
    if isinstance(source, str) and is_url(source):
        return _build(source, import_named(REMOTE), options, source)
    folder = model_folder(source)
    description = read_json(folder / record.MODEL_SPEC, "model")
    if (kind := str(description.get("kind"))) not in MODEL_KINDS:
        raise InputError(f"{folder / record.MODEL_SPEC} describes an unknown kind of model: {kind[:40]}")
    arrays, _ = read_arrays(folder / record.MODEL, "model")
    return _build(folder, import_named(MODEL_KINDS[kind]), options, description.get("spec"), arrays)


def _build(name: object, factory: Callable[..., Agent], options: dict[str, Any], *arguments: Any) -> Agent:
    accepted = list(inspect.signature(factory).parameters)[len(arguments) :]
    given = {key: value for key, value in options.items() if value is not None}
    if unknown := given.keys() - {*accepted, "device"}:
        raise InputError(f"{name} takes no option {', '.join(sorted(unknown))}")
    try:
        return factory(*arguments, **{key: given[key] for key in accepted if key in given})
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
