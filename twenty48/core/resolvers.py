"""The interpolations that conf/ uses. `import twenty48` registers them, so any Hydra app can compose it."""

import math
from typing import Any

from omegaconf import DictConfig, OmegaConf


def register() -> None:
    OmegaConf.register_new_resolver("scaled", _scaled, replace=True)
    OmegaConf.register_new_resolver("twenty48.choice", _choice, replace=True)


def _scaled(value: Any, factor: Any) -> float:
    from twenty48.core.settings import parse_number

    is_count = isinstance(value, int | str)  # a string such as 3M
    product = float(parse_number(value)) * float(parse_number(factor))
    if not 0 < product < math.inf:
        raise ValueError(f"the budget gives {value} x {factor}, which is not a positive number")
    return max(1, round(product)) if is_count else float(f"{product:.12g}")


def _choice(group: str, *, _root_: DictConfig) -> str:
    """The option that a config group has. Hydra's node is in the tree while composing, and apart in a job."""
    for key in (f"${{hydra.runtime.choices.{group}}}", f"${{hydra:runtime.choices.{group}}}"):
        probe = OmegaConf.create({"choice": key}, parent=_root_)
        if choice := OmegaConf.select(probe, "choice", throw_on_resolution_failure=False):
            return choice.rpartition("/")[2]
    return "default"
