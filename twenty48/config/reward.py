"""Reward weights, checked against the terms that exist without importing them."""

from typing import Annotated

from pydantic import AfterValidator

from twenty48.config.base import NonNegative
from twenty48.sources import PACKAGE


def term_names() -> list[str]:
    return sorted(path.stem for path in (PACKAGE / "envs" / "reward_terms").glob("[!_.]*.py"))


def term_module(name: str) -> str:
    return f"twenty48.envs.reward_terms.{name}"


def _used_terms(weights: dict[str, float]) -> dict[str, float]:
    names = term_names()
    if unknown := weights.keys() - names:
        raise ValueError(f"there is no term {min(unknown)}: choose from {', '.join(names)}")
    if not any(weights.values()):
        raise ValueError("at least one term needs a weight above 0")
    # Sorted, because the order of a float sum shows in its last bits.
    return {name: weight for name, weight in sorted(weights.items()) if weight}


RewardWeights = Annotated[dict[str, NonNegative], AfterValidator(_used_terms)]
