"""A file as a migration sees it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from safetensors import safe_open


class Stored(NamedTuple):
    """A file's content, which a migration changes in place."""

    path: Path
    content: dict[str, Any]
    arrays: dict[str, np.ndarray]


def beside(stored: Stored, name: str) -> dict[str, Any]:
    """The content of another file of the same run, as it was written."""
    if not (path := stored.path.with_name(name)).is_file():
        return {}
    if path.suffix == ".safetensors":
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["twenty48"])
    return (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_bytes())
