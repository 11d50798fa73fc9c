"""Hydra's composition, used without launching anything, so that every job can be checked first."""

import copy
import itertools
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from threading import RLock
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import OverrideType
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, read_write
from omegaconf.errors import OmegaConfBaseException

from twenty48.core.errors import InputError
from twenty48.core.renamed import advice, unknown_key
from twenty48.sweeps.adapter.adjusting import adjust
from twenty48.sweeps.adapter.overrides import escaped, key_of, parse
from twenty48.sweeps.adapter.source import config_folder, initialize
from twenty48.sweeps.adapter.template import Template

_KEPT_TREES = 256
_hydra_lock = RLock()

Words = Sequence[str]


class Composer:
    """One command's config tree. A user's configs lie in `config_dirs`, and their modules beside those."""

    def __init__(self, config_name: str, config_dirs: Sequence[str] = ()) -> None:
        self.config_name = config_name
        self.folders = [config_folder(place) for place in config_dirs]
        sys.path += [str(folder.parent) for folder in self.folders if str(folder.parent) not in sys.path]
        with initialize(self.folders, f"twenty48.{config_name}"):
            self._loader = GlobalHydra.instance().config_loader()
        self.parse = cache(lambda word: parse(word, self._loader))
        self.options = cache(self._loader.get_group_options)
        self.is_group = cache(lambda key: any(source.is_group(key) for source in self._loader.get_sources()))
        self.shared = lru_cache(_KEPT_TREES)(lambda *words: self.compose(words))  # for reading only
        self._template = lru_cache(_KEPT_TREES)(self._new_template)

    def groups(self) -> list[str]:
        return self._loader.list_groups("")

    def compose(self, words: Words) -> DictConfig:
        """The unresolved tree, with its `hydra` node."""
        with _explaining():
            lines = [str(self.parse(word).input_line) for word in words]
            tree = self._loader.load_configuration(self.config_name, lines, RunMode.RUN)
            adjust(tree, [self.parse(word).key_or_group for word in words])
            return tree

    def values(
        self, words: Words, changes: Mapping[str, Any] | None = None, number: int = 0
    ) -> dict[str, Any]:
        """The resolved tree as plain containers, for the job with this number.

        `changes` replaces whole nodes, by dotted key, before anything is resolved.
        """
        with _explaining():
            values = self._from_a_template(words, changes or {}, number)
            return values or _resolved(_changed(self.compose(words), changes or {}), number)

    def replaced(self, job: Words, words: Words) -> list[str]:
        """The job with these overrides in place of its own for the same keys."""
        return list({key_of(self.parse(word)): word for word in [*job, *words]}.values())

    def _from_a_template(
        self, words: Words, changes: Mapping[str, Any], number: int
    ) -> dict[str, Any] | None:
        keys = [self.parse(word).key_or_group for word in words]
        pairs = [*itertools.combinations(keys, 2), *itertools.product(keys, changes)]
        if any(f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.") for a, b in pairs):
            return None
        scalars = {
            key: self.parse(word).value()
            for key, word in zip(keys, words, strict=True)
            if self._is_scalar(word)
        }
        others = tuple(word for word in words if not self._is_scalar(word))
        template = self._template(others, tuple(scalars), json.dumps(changes))
        return template.values(scalars, partial(_resolved, number=number)) if template.fits else None

    def _new_template(self, words: Words, keys: Sequence[str], changes: str) -> Template:
        return Template(_changed(copy.deepcopy(self.shared(*words)), json.loads(changes)), keys)

    def _is_scalar(self, word: str) -> bool:
        """True if it gives a key that exists a literal value."""
        override = self.parse(word)
        return (
            override.type == OverrideType.CHANGE
            and not (override.is_sweep_override() or override.is_hydra_override() or override.package)
            and type(value := override.value()) in (int, float, bool, str)
            and not re.search(r"\$\{|\?\?\?", str(value))
            and not self.is_group(override.key_or_group)
        )


def sweeper_params(tree: DictConfig) -> list[str]:
    """What a composed tree's files sweep, as words."""
    settings = tree.hydra
    if not settings.sweeper._target_.endswith(".BasicSweeper"):
        raise InputError(
            f"hydra/sweeper={settings.runtime.choices['hydra/sweeper']} picks jobs as it goes, "
            "but ours are checked first: use design=tune, or call "
            "twenty48.sweep(config) under twenty48.main"
        )
    params: Any = OmegaConf.to_container(settings.sweeper).get("params") or {}  # type: ignore[union-attr]
    return [f"{key}={values}" for key, values in params.items()]


def typed_in() -> str | None:
    """The folder in which a user's own Hydra app was started, which its job may have left."""
    return HydraConfig.get().runtime.cwd if HydraConfig.initialized() else None


def composed_values(config: Mapping[str, Any]) -> dict[str, Any]:
    """The resolved values of a config that the user has composed."""
    tree: Any = copy.deepcopy(config) if OmegaConf.is_config(config) else OmegaConf.create(dict(config))
    if OmegaConf.select(tree, "hydra.sweeper.params", default=None):
        raise InputError(
            "this config is a whole sweep, of which a composed one holds only one job: give it as words"
        )
    settings: Any = tree.get("hydra") or (HydraConfig.get() if HydraConfig.initialized() else None)
    words = settings.overrides.task if settings else []
    with _explaining():
        adjust(tree, [word.partition("=")[0].lstrip("+~") for word in words])
        return _plain(tree)


def wants_a_sweep(settings: DictConfig) -> bool:
    return settings.mode == RunMode.MULTIRUN or bool(settings.sweeper.get("params")) or is_slurm(settings)


def is_slurm(settings: DictConfig) -> bool:
    return settings.launcher._target_.endswith("SlurmLauncher")


def _changed(tree: DictConfig, changes: Mapping[str, Any]) -> DictConfig:
    for key, value in changes.items():
        OmegaConf.update(tree, key, escaped(value), merge=False, force_add=True)
    return tree


@contextmanager
def as_current_job(tree: DictConfig, number: int) -> Iterator[None]:
    """Within the block, `${hydra:...}` reads this tree. `HydraConfig` is global, so threads take turns."""
    with read_write(tree.hydra):
        tree.hydra.job.num, tree.hydra.job.id = number, str(number)
    with _hydra_lock:
        before, HydraConfig.instance().cfg = HydraConfig.instance().cfg, tree  # type: ignore[assignment]
        try:
            yield
        finally:
            HydraConfig.instance().cfg = before


def _resolved(tree: DictConfig, number: int) -> dict[str, Any]:
    with as_current_job(tree, number):
        return _plain(tree)


def _plain(tree: DictConfig) -> dict[str, Any]:
    nodes = {str(key): tree[key] for key in tree if key != "hydra"}
    return {
        key: OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
        if OmegaConf.is_config(node)
        else node
        for key, node in nodes.items()
    }


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise InputError(_explain(error)) from None


def _explain(error: Exception) -> str:
    text = str(error).strip()
    named = re.search(r"(?:Could not (?:override|find) '|interpolation (?:type |key '))([\w.]+)", text)
    if named and (step := advice(named[1])):
        return step
    if named and named[1] == "form" and not isinstance(error, MissingConfigException):
        return "form= is only for arms that build on the published runs A to F"
    if isinstance(error, MissingConfigException) and error.options:
        return f"no config {error.missing_cfg_file}: choose from {', '.join(error.options)}"
    if match := re.match(r"Could not override '(.+)'\.\nTo append to your config use", text):
        return unknown_key(match[1])
    if match := re.match(r"Could not override '(.+)'\. No match in the defaults list", text):
        return f"this arm has no {match[1]} to choose"
    if match := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"{match[1]} has commas: add -m to sweep it, write a number as 3_000_000, or quote text"
    if match := re.match(r"Missing mandatory value: .*\n\s*full_key: (.+)", text):
        return f"{match[1]} is missing: give {match[1]}=..."
    if isinstance(error, ConfigCompositionException) and error.__cause__:
        text += f": {error.__cause__}"
    return " ".join(text.split("Config search path")[0].split())
