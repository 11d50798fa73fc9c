"""Earlier models and datasets."""

from typing import Any

import numpy as np

from twenty48.storage.migrations import weights
from twenty48.storage.migrations.stored import Stored, beside, use_stable_names

_NETWORKS = {"conv": "ConvNetwork", "afterstate": "AfterstateNetwork", "transformer": "BoardTransformer"}
_MODELS = {"ppo": "network_model", "ntuple": "ntuple_model", "student": "student_model"}
GAME_POINTS = {"move_reward": 0.0, "downgrade_from": 32768}  # the only objective of 0.1.0


def to_loaders(stored: Stored) -> None:
    """Both files: model.json has no arrays, and model.safetensors no content."""
    if "by_gain" in stored.arrays:
        for name in list(stored.arrays):
            stored.arrays[name.removeprefix("net.")] = stored.arrays.pop(name)
    if "weights" in stored.arrays:
        stored.arrays.setdefault("baseline", np.zeros(0, np.float32))
    if not stored.content:
        return
    kind, spec = stored.content.pop("kind"), stored.content["spec"]
    stored.content["_target_"] = _MODELS[kind]
    if kind == "ppo":
        spec["network"] = network_part(spec.pop("model"), of_ppo=True)
        return
    spec.setdefault("objective", GAME_POINTS)
    if kind == "student":
        share = spec.get("logit_share")
        spec |= {"logit_share": share or 0, "relative_values": share is not None}
        spec |= {"network": network_part(spec["network"]), "downgrade": spec.get("downgrade", False)}


def to_traded_index_bits(stored: Stored) -> None:
    described = beside(stored, "model.json") if "weights" in stored.arrays else {}
    use_stable_names(described)
    if described.get("kind") == "ntuple" or described.get("_target_") == "ntuple_model":
        trade_index_bits(stored, described["spec"]["tuples"], weights=1)


def trade_index_bits(stored: Stored, tuples: list[str], **numbers_for_an_index: int) -> None:
    """In tuples of five cells or more, bits 4 to 7 of an index had the place of bits 16 to 19."""
    sizes = [16 ** len(cells) * 4 ** (len(cells) % 2) for cells in tuples]
    for name, numbers in numbers_for_an_index.items():
        if max(map(len, tuples)) < 5 or not (old := stored.arrays[name]).size or old.size % sum(sizes):
            continue  # the reader refuses tables that do not fit
        stored.arrays[name] = new = old.copy()
        for stage in new.reshape(-1, sum(sizes), numbers):
            for cells, table in zip(tuples, np.split(stage, np.cumsum(sizes)[:-1]), strict=True):
                for part in table.reshape(-1, 16, 256, 16, 16 * numbers) if len(cells) > 4 else ():
                    part[:] = part.swapaxes(0, 2)


def to_stable_names(stored: Stored) -> None:
    weights.of_model(stored)
    use_stable_names(stored.content)


def add_objective(stored: Stored) -> None:
    stored.content["objective"] = GAME_POINTS


def network_part(network: dict[str, Any], *, of_ppo: bool = False) -> dict[str, Any]:
    kind = network.pop("kind")
    if "widths" in network:
        network["hidden"] = network.pop("widths")
    if of_ppo and kind == "afterstate":
        network.setdefault("gains", True)
    return {"_target_": _NETWORKS[kind]} | network


def add_game(stored: Stored) -> None:
    stored.content["game"] = {"rows": 4, "columns": 4, "four_chance": 0.1}
