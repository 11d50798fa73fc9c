"""A run's inputs: where they are, and what identifies their content."""

import os
from collections.abc import Sequence
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.trust import require_trust
from twenty48.evaluation import loading
from twenty48.learners.settings import InputLocation, RunConfig
from twenty48.runs import identity
from twenty48.runs.keys import Key, leaves
from twenty48.storage import record
from twenty48.storage.files import read_json


def find_input(source: str, kind: str, config_dirs: Sequence[Path] = ()) -> loading.AgentPart | str:
    """An agent's part, a URL, or the absolute path of a finished model, dataset or table."""
    path = Path(source).expanduser()
    if os.path.exists(path / record.RESULT) and (status := record.read_result(path).status) != "finished":  # noqa: PTH110
        raise InputError(f"{source} is {status}: finish it first, with resume={source}")
    if kind in ("dataset", "table"):
        if not os.path.exists(path / (name := record.PRODUCTS[kind])):  # noqa: PTH110 (Path.exists raises on over-long names)
            raise InputError(f"{source} is not a {kind}: give a folder that holds {name}")
        if kind == "table":  # its run's record is all that can tell damage
            identity.require_whole(path, record.read_result(path))
        return str(path.resolve())
    found = loading.find_agent(source, config_dirs)
    if isinstance(found, Path):
        if kind == "agent":
            require_trust(read_json(found / record.MODEL_SPEC, "model"), found / record.MODEL_SPEC)
        return str(found.resolve())
    if kind == "model":
        raise InputError(f"{source} has no weights: give a run folder")
    return found


def on_disk(config: RunConfig) -> dict[Key, InputLocation]:
    """Its inputs, less the remote teachers, which are known by their URLs and their answers."""
    return {
        key: leaf
        for key, leaf in leaves(config)
        if isinstance(leaf, InputLocation) and not loading.is_url(leaf)
    }


def portable(location: str, run: Path) -> str:
    """As config.yaml has it, so that folders can be moved together."""
    if Path(location).parent == loading.SHIPPED.resolve():
        return Path(location).name
    return Path(os.path.relpath(location, run.resolve())).as_posix()
