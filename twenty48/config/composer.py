"""Hydra's composition, used without launching anything, so that every job can be checked first."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import (
    ConfigCompositionException,
    HydraException,
    MissingConfigException,
    OverrideParseException,
)
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from twenty48.errors import InputError

_PACKAGE = Path(__file__).parent.parent
# A wheel carries conf/ inside the package; a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def _scaled(value: Any, factor: Any) -> float:
    from twenty48.config.base import parse_number

    is_count = isinstance(value, int | str)  # a string such as 3M
    product = float(parse_number(value)) * float(parse_number(factor))
    if not 0 < product < math.inf:
        raise ValueError(f"the budget gives {value} x {factor}, which is not a positive number")
    return max(1, round(product)) if is_count else float(f"{product:.12g}")


def _choice(group: str, *, _root_: DictConfig) -> str:
    settings = _root_.hydra if "hydra" in _root_ else HydraConfig.get()  # --cfg takes the node out
    return settings.runtime.choices.get(group) or "default"


OmegaConf.register_new_resolver("scaled", _scaled, replace=True)
OmegaConf.register_new_resolver("choice", _choice, replace=True)


class Composer:
    """One command's config tree. `config_dir` adds a user's own arms and studies."""

    def __init__(self, config_name: str, config_dir: str | None = None) -> None:
        search_path = create_config_search_path(str(CONF))
        if config_dir:
            if not Path(config_dir).is_dir():
                raise InputError(f"--config-dir {config_dir}: no such folder")
            anchor = SearchPathQuery(provider="schema")
            search_path.prepend("command-line", f"file://{Path(config_dir).resolve()}", anchor)
        version.setbase("1.3")
        GlobalHydra.instance().clear()
        self.hydra = Hydra.create_main_hydra2(config_name, search_path)
        self.config_name = config_name

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        try:
            return OverridesParser.create(self.hydra.config_loader).parse_overrides(list(overrides))
        except HydraException as error:
            raise InputError(_explain(error)) from None

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        """The unresolved tree, with its `hydra` node. In a multirun, swept keys keep their defaults."""
        from yaml import YAMLError

        try:
            return self.hydra.compose_config(self.config_name, list(overrides), mode)
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
            raise InputError(_explain(error)) from None

    def values(self, overrides: Sequence[str], changes: dict[str, Any] | None = None) -> dict[str, Any]:
        """The resolved tree as plain containers, without the nodes that only serve composition.

        `changes` replaces whole nodes, by dotted key, before anything is resolved.
        """
        tree = self.compose(overrides)
        try:
            for dotted, value in (changes or {}).items():
                OmegaConf.update(tree, dotted, value, merge=False)
            return {str(key): _plain(tree[key]) for key in tree if key not in ("hydra", "scale")}
        except OmegaConfBaseException as error:
            raise InputError(_explain(error)) from None


def _plain(node: Any) -> Any:
    return (
        OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
        if OmegaConf.is_config(node)
        else node
    )


def _explain(error: Exception) -> str:
    text = str(error).strip()
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override}: write key=value, and quote text as key=\"'a, b'\""
    if isinstance(error, MissingConfigException) and error.options:
        return f"no config {error.missing_cfg_file}: choose from {', '.join(error.options)}"
    if match := re.match(r"Could not override '(.+)'\.\nTo append to your config use", text):
        return f"unknown key {match[1]}"
    if match := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"{match[1]} has commas: add -m to sweep it, write a number as 3_000_000, or quote text"
    if match := re.match(r"Missing mandatory value: .*\n\s*full_key: (.+)", text):
        return f"{match[1]} is missing: give {match[1]}=..."
    if isinstance(error, ConfigCompositionException) and error.__cause__:
        text += f": {error.__cause__}"
    return " ".join(text.split("Config search path")[0].split())
