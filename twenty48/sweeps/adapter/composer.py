"""Hydra's composition, used without launching anything, so that every job can be checked first."""

import copy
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
from twenty48.core.settings import flatten
from twenty48.sweeps.adapter.adjusting import adjust
from twenty48.sweeps.adapter.overrides import escaped, key_of, parse
from twenty48.sweeps.adapter.source import config_folder, initialize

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
        self.groups = partial(self._loader.list_groups, "")
        self.options = cache(self._loader.get_group_options)
        self.is_group = cache(lambda key: any(source.is_group(key) for source in self._loader.get_sources()))
        self.shared = lru_cache(_KEPT_TREES)(lambda *words: self.compose(words))  # for reading only
        self._template = lru_cache(_KEPT_TREES)(self._new_template)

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
        changes = changes or {}
        others = tuple(word for word in words if not self._is_literal(word))
        literals = {
            each.key_or_group: each.value() for each in map(self.parse, filter(self._is_literal, words))
        }
        with _explaining():
            tree = self._template(others, tuple(literals), tuple(changes))
            if tree is None:
                tree, literals = self.compose(words), {}
            for key, value in (literals | escaped(dict(changes))).items():
                OmegaConf.update(tree, key, value, merge=False, force_add=True)
            with as_current_job(tree, number):
                return _plain(tree)

    def replaced(self, job: Words, words: Words) -> list[str]:
        """The job with these overrides in place of its own for the same keys."""
        return list({key_of(self.parse(word)): word for word in [*job, *words]}.values())

    def _new_template(self, words: Words, literals: Words, changed: Words) -> DictConfig | None:
        """Composing is slow, so jobs that differ only in the values of these keys take turns with one tree.

        None if Hydra must see those values: a key is unknown, is set twice, or may be read as an override.
        """
        raw: Any = OmegaConf.to_container(self.shared(*words))
        leaves = flatten(raw | {"hydra": None})
        nodes = [key for word in words if not self.is_group(key := self.parse(word).key_or_group)]
        is_set_twice = any(
            f"{key}.".startswith(f"{node}.") for key in literals for node in [*nodes, *changed]
        )
        fits = leaves.keys() >= {*literals} and not is_set_twice and "${hydra:" not in repr(leaves)
        return copy.deepcopy(self.shared(*words)) if fits else None

    def _is_literal(self, word: str) -> bool:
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


def is_slurm(settings: DictConfig) -> bool:
    return settings.launcher._target_.endswith("SlurmLauncher")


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


def _plain(tree: DictConfig) -> Any:
    """Resolved, and without the `hydra` node, some of whose values exist only in a job."""
    nodes = {key: tree[key] for key in tree if key != "hydra"}
    resolved = partial(OmegaConf.to_container, resolve=True, throw_on_missing=True)
    return {key: resolved(node) if OmegaConf.is_config(node) else node for key, node in nodes.items()}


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
