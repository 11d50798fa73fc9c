"""Earlier checkpoints."""

from typing import Any

import numpy as np

from twenty48.core.settings import dicts_in
from twenty48.storage.migrations import weights
from twenty48.storage.migrations.models import trade_index_bits
from twenty48.storage.migrations.stored import Stored, beside


def to_trees(stored: Stored) -> None:
    """The structure of a network's and an optimiser's state lay in the arrays' names alone."""
    facts, names = stored.content["learner"], list(stored.arrays)

    def below(prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): name for name in names if name.startswith(prefix)}

    def as_dict(kind: str, entries: dict[str, str]) -> dict[str, Any]:
        return {"dict": [[key, {kind: name}] for key, name in entries.items()]}

    if "episode_starts" in names:  # PPO's
        network = {key.removeprefix("net."): name for key, name in below("network.").items()}
        games = {f"batch.{key}": name for key, name in below("table.").items()}
        games |= {name: name for name in below("late.").values()}
        stored.arrays["illegal_streaks"] = np.zeros_like(stored.arrays["table.lengths"])
        games["batch.illegal_streaks"] = "illegal_streaks"
        facts |= {
            "network": {"stateful": as_dict("tensor", network)},
            "games": {"stateful": as_dict("array", games)},
        }
        facts |= {
            name: {"array": name} for name in ("episode_starts", "vecnormalize.returns") if name in names
        }
        facts["stopped"] = False
    elif below("student."):
        facts.pop("logit_share", None)
        stored.arrays["dagger.played"] = moves = stored.arrays["dagger.moves"]
        stored.arrays["dagger.chances"] = np.zeros((len(moves), 4), np.float16)
        facts["student"] = {"stateful": as_dict("tensor", below("student."))}
    else:
        return
    numbers = sorted({int(key.partition(".")[0]) for key in below("optimiser.")})
    moments = {"dict": [[number, as_dict("tensor", below(f"optimiser.{number}."))] for number in numbers]}
    facts["optimiser"] = {"stateful": {"dict": [["state", moments]]}}


def to_traded_index_bits(stored: Stored) -> None:
    teacher = beside(stored, "config.yaml").get("teacher") if "coherence" in stored.arrays else None
    if isinstance(teacher, dict) and "tuples" in teacher:
        trade_index_bits(stored, teacher["tuples"], weights=1, coherence=2)


def to_present(stored: Stored) -> None:
    weights.of_checkpoint(stored)
    facts = stored.content
    facts.update(steps=facts["learner"].get("steps", 0), cpu_seconds=facts["train_seconds"], clock="wall")
    # Only late starts changed a game's first board, and they gave it a move number above 0.
    for entries in [node["dict"] for node in dicts_in(stored.content) if "dict" in node]:
        entries += [["changed", array] for key, array in entries if key == "late.began_at"]
