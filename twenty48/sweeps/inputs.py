"""What identifies the content of a run's inputs, wherever they lie."""

import hashlib
from functools import cache
from pathlib import Path

from twenty48 import record
from twenty48.errors import InputError
from twenty48.evaluation import loading
from twenty48.sources import code_digest


@cache
def existing_input(source: str) -> tuple[str, str]:
    """Where a name, URL or folder is, and a label that changes when its content does."""
    if loading.is_url(source):
        return source, source
    if source in loading.NAMED:
        return source, f"{source}@{code_digest(loading.NAMED[source].partition(':')[0])}"
    path = Path(source).expanduser()
    if (path / record.DATASET).exists():
        content = path / record.DATASET  # it lists the checksums of the shards
    else:
        path = loading.model_folder(source)
        content = path / record.MODEL
    if (path / record.RESULT).exists() and (status := record.read_result(path).status) != "finished":
        raise InputError(f"{source} is {status}: finish it first, with resume={source}")
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    return str(path.resolve()), f"{content.stem}@{digest}"
