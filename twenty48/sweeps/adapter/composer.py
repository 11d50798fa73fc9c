"""Hydra's composition, used without launching anything, so that every job can be checked first."""

import itertools
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override, OverrideType, Transformer
from hydra.errors import ConfigCompositionException, HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, read_write
from omegaconf.errors import OmegaConfBaseException

from twenty48.core.errors import InputError
from twenty48.core.renamed import advice, unknown_key
from twenty48.sweeps.adapter.overrides import escaped, parse
from twenty48.sweeps.adapter.shrinking import shrink
from twenty48.sweeps.adapter.source import config_folder, initialize
from twenty48.sweeps.adapter.template import Template

MOST_JOBS = 10_000
_KEPT_TREES = 256

Words = Sequence[str]
Axes = dict[str, list[str]]  # the overrides that each key takes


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
        self._template = lru_cache(_KEPT_TREES)(lambda words, keys: Template(self.shared(*words), keys))

    def groups(self) -> list[str]:
        return self._loader.list_groups("")

    def compose(self, words: Words) -> DictConfig:
        """The unresolved tree, with its `hydra` node."""
        with _explaining():
            lines = [str(self.parse(word).input_line) for word in words]
            tree = self._loader.load_configuration(self.config_name, lines, RunMode.RUN)
            shrink(tree, [self.parse(word).key_or_group for word in words])
            return tree

    def values(
        self, words: Words, changes: Mapping[str, Any] | None = None, number: int = 0
    ) -> dict[str, Any]:
        """The resolved tree as plain containers, for the job with this number.

        `changes` replaces whole nodes, by dotted key, before anything is resolved.
        """
        with _explaining():
            if not changes and (values := self._from_a_template(words, number)):
                return values
            tree = self.compose(words)
            for dotted, value in (changes or {}).items():
                OmegaConf.update(tree, dotted, escaped(value), merge=False, force_add=True)
            return _resolved(tree, number)

    def _from_a_template(self, words: Words, number: int) -> dict[str, Any] | None:
        keys = [self.parse(word).key_or_group for word in words]
        if any(f"{a}.".startswith(f"{b}.") for a, b in itertools.permutations(keys, 2)):
            return None
        scalars = {
            key: self.parse(word).value()
            for key, word in zip(keys, words, strict=True)
            if self._is_scalar(word)
        }
        template = self._template(tuple(word for word in words if not self._is_scalar(word)), tuple(scalars))
        return template.values(scalars, partial(_resolved, number=number)) if template.fits else None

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

    def axes(self, words: Words) -> Axes:
        """Each key's overrides. As in Hydra, the last for a key stands."""
        added = [_key(self.parse(word)) for word in words if self.parse(word).is_add()]
        if twice := [key for key in added if added.count(key) > 1 and self.is_group(key)]:
            raise InputError(f"+{twice[0]} is given twice: to sweep it, write -m +{twice[0]}=a,b")
        return {_key(self.parse(word)): self._choices(word) for word in words}

    def structure(self, axes: Axes) -> list[str]:
        """The keys that choose files, or Hydra's own settings. Others may exist only after these."""
        return [key for key in axes if key.startswith("hydra") or self.is_group(key.partition("@")[0])]

    def with_parameters(self, axes: Axes) -> tuple[Axes, DictConfig]:
        """With what the first job's files name under hydra.sweeper.params; and those files, composed."""
        tree = self.so_far([axes[key][0] for key in self.structure(axes)])
        named = self.parameters(tree)
        # What is typed replaces a parameter, and takes its place in the order.
        return self.with_parameters(named | axes) if named.keys() - axes.keys() else (named | axes, tree)

    def so_far(self, words: Words) -> DictConfig:
        """These choices of files, composed. One may have to wait for the arm that brings in its group."""
        try:
            return self.shared(*words)
        except InputError:
            tree = self.shared(*(word for word in words if word.startswith(("+", "hydra"))))
            if {*self.structure(self.parameters(tree))} <= self.axes(words).keys():
                raise
            return tree

    def parameters(self, tree: DictConfig) -> Axes:
        settings = tree.hydra
        if not settings.sweeper._target_.endswith(".BasicSweeper"):
            raise InputError(
                f"hydra/sweeper={settings.runtime.choices['hydra/sweeper']} picks jobs as it goes, "
                "but ours are checked first: use design=tune, or call "
                "twenty48.sweep(config) under twenty48.main"
            )
        params: Any = OmegaConf.to_container(settings.sweeper).get("params") or {}  # type: ignore[union-attr]
        return self.axes([f"{key}={values}" for key, values in params.items()])

    def _choices(self, word: str) -> list[str]:
        override = self.parse(word)
        if not override.is_discrete_sweep():
            return [word]
        if override.is_hydra_override():
            raise InputError(f"{word}: Hydra's own settings cannot be swept")
        values = itertools.islice(override.sweep_iterator(_as_text), MOST_JOBS + 1)
        if not (words := [f"{override.get_key_element()}={value}" for value in values]):
            raise InputError(f"{word} has no values")
        return words


def typed_in() -> str | None:
    """The folder in which a user's own Hydra app was started, which its job may have left."""
    return HydraConfig.get().runtime.cwd if HydraConfig.initialized() else None


def wants_a_sweep(settings: DictConfig) -> bool:
    return settings.mode == RunMode.MULTIRUN or bool(settings.sweeper.get("params")) or is_slurm(settings)


def is_slurm(settings: DictConfig) -> bool:
    return settings.launcher._target_.endswith("SlurmLauncher")


def _resolved(tree: DictConfig, number: int) -> dict[str, Any]:
    with read_write(tree.hydra):
        tree.hydra.job.num, tree.hydra.job.id = number, str(number)
    before = HydraConfig.instance().cfg
    HydraConfig.instance().cfg = tree  # type: ignore[assignment]
    try:
        return {str(key): plain(tree[key]) for key in tree if key != "hydra"}
    finally:
        HydraConfig.instance().cfg = before


def plain(node: Any) -> Any:
    if not OmegaConf.is_config(node):
        return node
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True)


def _as_text(value: Any) -> Any:
    """Hydra would write True, where people type true."""
    return str(value).lower() if isinstance(value, bool) else Transformer.str(value)


def _key(override: Override) -> str:
    return override.get_key_element().lstrip("+")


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
    if match := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"{match[1]} has commas: add -m to sweep it, write a number as 3_000_000, or quote text"
    if match := re.match(r"Missing mandatory value: .*\n\s*full_key: (.+)", text):
        return f"{match[1]} is missing: give {match[1]}=..."
    if isinstance(error, ConfigCompositionException) and error.__cause__:
        text += f": {error.__cause__}"
    return " ".join(text.split("Config search path")[0].split())
