"""Up to 0.4.0, two layers of the shipped networks were bare matrices [inputs, outputs], not `nn.Linear`.

They are known by their names and neighbours, since a user's network may hold one of ours.
"""

import re
from typing import Any

import numpy as np

from twenty48.core.settings import dicts_in
from twenty48.storage.migrations.stored import Stored

_FEATURES = 656  # the afterstate network's inputs
_TRUNK = ("weight", "bias", "first.weight", "first.bias", "second.weight", "second.bias")
# SOAP keeps these for each side of a matrix.
_OTHER_SIDE = {"left": "right", "left_covariance": "right_covariance"}
_OTHER_SIDE |= {right: left for left, right in _OTHER_SIDE.items()}

Arrays = dict[str, np.ndarray]
Entries = list[list[Any]]  # a dict, as a checkpoint holds it


def of_model(stored: Stored) -> None:
    for old, new in _new_names(stored.arrays).items():
        stored.arrays[new] = stored.arrays.pop(old).T.copy()


def of_checkpoint(stored: Stored) -> None:
    statefuls = [node["stateful"].get("dict", []) for node in dicts_in(stored.content) if "stateful" in node]
    shapes = []
    for entries in statefuls:
        weights = _tensors(entries, stored.arrays)
        renamed = _new_names(weights)
        for entry in entries:
            if (old := entry[0]) in renamed:
                entry[0], stored.arrays[entry[1]["tensor"]] = renamed[old], weights[old].T.copy()
                if old.endswith("table"):
                    shapes.append([weights[old].shape])
                elif old.endswith("weight"):
                    shapes.append([weights[old.removesuffix("weight") + name].shape for name in _TRUNK])
    for entries in statefuls:
        if isinstance(state := dict(entries).get("state"), dict) and shapes:
            _follow_weights(state["dict"], shapes, stored.arrays)


def _new_names(weights: Arrays) -> dict[str, str]:
    renamed = {}
    for name, weight in weights.items():
        trunk, table = re.fullmatch(r"(.*trunks\.\d\.)(weight|bias)", name), re.fullmatch(r"(.*)table", name)
        if trunk and f"{trunk[1]}first.weight" in weights:
            renamed[name] = f"{trunk[1]}linear.{trunk[2]}"
        elif table and f"{table[1]}layers.0.weight" in weights and weight.shape[:1] == (_FEATURES,):
            renamed[name] = f"{table[1]}first.weight"
    return renamed


def _follow_weights(state: Entries, layers: list[list[tuple[int, ...]]], arrays: Arrays) -> None:
    """An optimiser numbers its weights, so they are known by their shapes: a table's, or a trunk's six."""
    left = {entry[0]: entry for entry in state}

    def take(shapes: list[tuple[int, ...]], moved: int) -> bool:
        """Find such weights in a row. Transpose the first, and put `moved` of them behind the rest."""
        for start in sorted(left):
            run = [left[number] for number in range(start, start + len(shapes)) if number in left]
            found = [[each.shape for each in _tensors(entry[1]["dict"], arrays).values()] for entry in run]
            if len(run) == len(shapes) and all(
                shape in own for shape, own in zip(shapes, found, strict=True)
            ):
                _transpose(run[0][1]["dict"], arrays)
                for number, entry in enumerate(run[moved:] + run[:moved], start):
                    entry[0] = number
                    del left[number]
                return True
        return False

    for shapes in layers:
        if not take(shapes, 2) and take(shapes[::2], 1):  # matrices and vectors lie in two groups
            take(shapes[1::2], 1)


def _transpose(moments: Entries, arrays: Arrays) -> None:
    tensors = _tensors(moments, arrays)
    for entry in moments:
        if entry[0] in _OTHER_SIDE:
            entry[0] = _OTHER_SIDE[entry[0]]
        elif entry[0] in tensors:
            arrays[entry[1]["tensor"]] = tensors[entry[0]].T.copy()


def _tensors(entries: Entries, arrays: Arrays) -> Arrays:
    return {
        name: arrays[node["tensor"]] for name, node in entries if isinstance(node, dict) and "tensor" in node
    }
