"""What identifies the content of a run's inputs, wherever they lie."""

import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from twenty48 import record
from twenty48.config.base import Settings
from twenty48.config.labels import AgentChoice
from twenty48.errors import InputError
from twenty48.evaluation import loading
from twenty48.sources import code_digest


@cache
def existing_input(source: str, kind: str) -> tuple[str, str]:
    """Where a name, URL or folder is, and a label that changes when its content does."""
    if kind == "agent" and loading.is_url(source):
        return source, source
    if kind == "agent" and source in loading.NAMED:
        return source, f"{source}@{code_digest(loading.NAMED[source].partition(':')[0])}"
    path = Path(source).expanduser()
    if (path / record.RESULT).exists() and (status := record.read_result(path).status) != "finished":
        raise InputError(f"{source} is {status}: finish it first, with resume={source}")
    if kind == "dataset":
        content = path / record.DATASET  # it lists the checksums of the shards
        if not content.exists():
            raise InputError(f"not a dataset: give a folder that holds {record.DATASET}")
    elif source in loading.NAMED:
        raise InputError("it has no weights: give a run folder")
    else:
        path = loading.model_folder(source)
        content = path / record.MODEL
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    return str(path.resolve()), f"{content.stem}@{digest}"


def agent_choices(node: object) -> Iterator[AgentChoice]:
    if isinstance(node, AgentChoice):
        yield node
    elif isinstance(node, Settings):
        for _, child in node:
            yield from agent_choices(child)
