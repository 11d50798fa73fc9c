"""The smoke budget's `shrink`. Hydra puts an arm's file last, so no file could change what the arm sets."""

from collections.abc import Collection

from omegaconf import DictConfig, OmegaConf

from twenty48.core.parts import TARGET
from twenty48.core.settings import number_or_text


def shrink(tree: DictConfig, typed: Collection[str] = ()) -> None:
    """A typed word spares its key and all below it. So does a group: `tuples` spares `teacher.tuples`."""
    for key, small in tree.get("shrink", {}).items():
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
