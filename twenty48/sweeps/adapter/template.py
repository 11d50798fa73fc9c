"""One composed tree for all the jobs that differ only in plain values: composing and resolving are slow."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from omegaconf import DictConfig, OmegaConf

from twenty48.core.settings import flatten

Values = dict[str, Any]

_PURE_RESOLVERS = {"twenty48.choice"}


class Template:
    def __init__(self, tree: DictConfig, keys: Sequence[str]) -> None:
        raw: Any = OmegaConf.to_container(tree)
        leaves = flatten({key: node for key, node in raw.items() if key != "hydra"})
        self.fits = leaves.keys() >= {*keys} and "${hydra:" not in repr(leaves)
        read = {
            place for key, value in leaves.items() if key not in keys for place in _read_by(key, str(value))
        }
        self._is_plain = "" not in read
        self._read = [key for key in keys if any(f"{key}.".startswith(f"{each}.") for each in read)]
        self._tree = tree  # which it changes for each job
        self._resolved: dict[str, Values] = {}

    def values(self, changes: Mapping[str, Any], resolve: Callable[[DictConfig], Values]) -> Values:
        deciding = repr([changes[key] for key in self._read])
        if not (self._is_plain and deciding in self._resolved):
            for key, value in changes.items():
                OmegaConf.update(self._tree, key, value)
            self._resolved[deciding] = resolve(self._tree)
        values = copy.deepcopy(self._resolved[deciding])
        for key, value in changes.items():
            *path, name = key.split(".")
            node = values
            for step in path:
                node = node[step]
            node[name] = value
        return values


def _read_by(key: str, text: str) -> Iterator[str]:
    """The nodes that this key's interpolations may read. "" stands for anything, the clock included."""
    for dots, name, after in re.findall(r"\$\{\s*(\.*)([\w.-]*)\s*(?=(.))", text):
        if after == ":":
            if name not in _PURE_RESOLVERS:
                yield ""
        elif dots:
            yield ".".join(key.split(".")[: -len(dots)])
        else:
            yield name if after == "}" else name.rpartition(".")[0]
