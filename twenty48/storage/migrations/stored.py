"""A file as a migration sees it, and what several migrations do to one."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from safetensors import safe_open

from twenty48.core.parts import retarget

# Files of releases up to 0.4.0 knew our parts by their dotted paths.
_STABLE_NAMES = {
    r"networks\.agent\.load_agent": "network_model",
    r"learners\.ntuple\.agent\.load_agent": "ntuple_model",
    r"learners\.distill\.agent\.load_agent": "student_model",
    r"envs\.reward_terms\.(\w+)\.term": r"\1_term",
    r"networks\.(?:conv|afterstate|transformer|optimisers|schedules)\.(\w+)": r"\1",
    r"(?:learners\.\w+\.learner|evaluation\.baselines|search\.heuristics)\.(\w+)": r"\1",
}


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


def put(tree: dict[str, Any], dotted_key: str, value: Any) -> None:
    *parents, last = dotted_key.split(".")
    for parent in parents:
        tree = tree.setdefault(parent, {})
    tree[last] = value


def use_stable_names(tree: Any) -> None:
    for path, name in _STABLE_NAMES.items():
        retarget(tree, partial(re.sub, rf"^twenty48\.{path}$", name))
