"""What we change in a tree that Hydra has composed."""

from collections.abc import Collection
from typing import Any

from omegaconf import DictConfig, OmegaConf, open_dict

from twenty48.core.parts import TARGET
from twenty48.core.settings import number_or_text


def adjust(tree: DictConfig, typed: Collection[str]) -> None:
    _shrink(tree, typed)
    with open_dict(tree):
        _drop_own_seeds(tree, OmegaConf.to_container(tree))


def _drop_own_seeds(node: Any, unresolved: Any) -> None:
    """A recipe takes its run's seed anyway. Once resolved, `${seed}` would look like a fixed seed."""
    for key, child in unresolved.items() if isinstance(unresolved, dict) else enumerate(unresolved):
        if key == "make" and isinstance(child, list):
            node[key] = [word for word in child if str(word).lstrip("+") != "seed=${seed}"]
        elif key == "set" and isinstance(child, dict) and child.get("seed") == "${seed}":
            del node[key]["seed"]
        elif isinstance(child, dict | list) and key != "hydra":
            _drop_own_seeds(node[key], child)


def _shrink(tree: DictConfig, typed: Collection[str]) -> None:
    """Apply the smoke budget's `shrink`. An arm's file comes last, so no file could change what it sets.

    A typed word spares its key and all below it. So does a group: `tuples` spares `teacher.tuples`.
    """
    # Unresolved, because the keys that they read may still be set.
    limits: Any = OmegaConf.to_container(tree.shrink) if tree.get("shrink") else {}
    for key, small in limits.items():
        if any(f".{each}." in f".{key}." for each in typed) or _is_in_a_users_part(tree, key):
            continue
        value = OmegaConf.select(tree, key, throw_on_resolution_failure=False)
        if value is not None and (not isinstance(small, int) or _exceeds(value, small)):
            OmegaConf.update(tree, key, small, merge=False)


def _is_in_a_users_part(tree: DictConfig, key: str) -> bool:
    target = OmegaConf.select(tree, f"{key.partition('.')[0]}.{TARGET}", throw_on_resolution_failure=False)
    return bool(target) and not str(target).startswith("twenty48.")


def _exceeds(value: object, limit: int) -> bool:
    """What is no number is left for the settings to refuse."""
    number = number_or_text(str(value))
    return isinstance(number, float) and number > limit
