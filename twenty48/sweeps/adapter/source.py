"""Our conf/ and a user's folders as one Hydra config source, which reads files as people save them."""

import os
import re
from argparse import Action, HelpFormatter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from twenty48.core.errors import InputError
from twenty48.core.parts import TARGET
from twenty48.core.renamed import advice
from twenty48.core.sources import CONF
from twenty48.sweeps.adapter.overrides import as_typed

_SCHEME = "twenty48"
_SUFFIXES = (".yaml", ".yml")
_GLOBAL_GROUPS = ("exp", "study", "learner", "budget", "form")
_OF_A_BUDGET = ("defaults", "budget", "steps", "eval")
_NO_GROUP = "agent"  # its files are names for the key `agent`, which also takes paths

_searched: list[Path] = []


class Folders(ConfigSource):
    @staticmethod
    def scheme() -> str:
        return _SCHEME

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self._folders = [Path(folder) for folder in self.path.split(os.pathsep)]
        self._files = cache(self._find)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Folders, (self.provider, self.full_path())

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path != _NO_GROUP and any(os.path.isdir(f / config_path) for f in self._folders)  # noqa: PTH112

    def is_config(self, config_path: str) -> bool:
        return bool(self._files(config_path))

    def load_config(self, config_path: str) -> ConfigResult:
        path, *rivals = self._files(config_path)
        if rivals := [rival for rival in rivals if rival.read_bytes() != path.read_bytes()]:
            # Were one to win, all that builds on the other would change without a word.
            raise InputError(f"{config_path} is both {path} and {rivals[0]}: rename yours")
        content, package = _read(path, config_path.partition("/")[0], path.stat().st_mtime_ns)
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), {"package": package})

    def _find(self, config_path: str) -> list[Path]:
        """An arm may lie in a subfolder of exp/, and is still known by its own name."""
        stem = re.sub(r"\.ya?ml$", "", config_path)
        group, _, name = stem.rpartition("/")
        places = [folder / group for folder in self._folders]
        if group == "exp":
            places += [below for place in places for below in sorted(place.glob("[!.]*/"))]
        paths = (place / f"{name}{suffix}" for place in places for suffix in _SUFFIXES)
        return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (it raises on over-long names)

    def list(self, config_path: str, results_filter: ObjectType | None) -> Any:
        patterns = ["[!._]*", "[!.]*/[!.]*"] if config_path == "exp" else ["[!._]*"]
        paths = [
            path
            for folder in self._folders
            for each in patterns
            for path in (folder / config_path).glob(each)
        ]
        configs = {path.stem for path in paths if path.suffix in _SUFFIXES}
        groups = {path.name for path in paths if path.is_dir() and path.name != _NO_GROUP}
        if results_filter is None:
            return sorted(configs | groups)
        return sorted(configs if results_filter == ObjectType.CONFIG else groups)


class SearchFolders(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if _searched:
            search_path.append(_SCHEME, f"{_SCHEME}://{os.pathsep.join(map(str, _searched))}")


def config_folder(place: str | os.PathLike[str]) -> Path:
    """From --config-dir, or from an entry of hydra.searchpath."""
    text = os.fspath(place)
    if text.startswith("pkg://"):
        package, *below = re.split(r"[./]", text.removeprefix("pkg://"))
        if package and (spec := find_spec(package)) and spec.submodule_search_locations:
            text = str(Path(next(iter(spec.submodule_search_locations)), *below))
    if not os.path.isdir(folder := Path(text.removeprefix("file://")).expanduser()):  # noqa: PTH112
        raise InputError(f"there is no config folder {place}")
    return folder.resolve()


@contextmanager
def searching(folders: Sequence[Path]) -> Iterator[None]:
    """A Hydra that is started in this block finds our configs and those in the folders."""
    for plugin in (Folders, SearchFolders):
        Plugins.instance().register(plugin)
    before, _searched[:] = [*_searched], dict.fromkeys([*folders, CONF.resolve()])
    try:
        yield
    finally:
        _searched[:] = before


@contextmanager
def initialize(folders: Sequence[Path], job_name: str) -> Iterator[None]:
    with searching(folders), hydra.initialize(job_name=job_name, version_base="1.3"):
        yield


def main(folders: Sequence[Path], config_name: str, function: Callable[[Any], Any]) -> None:
    """Run the function as a Hydra app on the command line."""
    from unittest.mock import patch

    # Hydra 1.3 gives one flag a lazy object as its help, and argparse has taken only text since Python 3.14.
    def help_text(formatter: HelpFormatter, action: Action) -> str:
        return str(action.help)

    with searching(folders), patch.object(HelpFormatter, "_get_help_string", help_text):
        hydra.main(None, config_name, version_base="1.3")(function)()


@cache
def _read(path: Path, group: str, _changed: int) -> tuple[dict[str, Any], str | None]:
    """A file's content and its package."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        content: Any = OmegaConf.to_container(OmegaConf.create(text))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as that") from None
    except (YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold keys and their values")
    _check_labels(content, group, path)
    if group == "budget":
        content["budget"] = path.stem
    if isinstance(defaults := content.get("defaults"), list):
        content["defaults"] = [_with_text_options(entry) for entry in defaults]
    if content.get("hydra", {}) is None:
        del content["hydra"]
    if isinstance(content.get("seed"), list):
        _sweeper(content).setdefault("params", {})["seed"] = content.pop("seed")
    if isinstance(content.get("hydra"), dict) and isinstance(params := _sweeper(content).get("params"), dict):
        params |= {
            key: ",".join(map(as_typed, each)) for key, each in params.items() if isinstance(each, list)
        }
    header = re.search(r"^\s*#\s*@package\s+(\S+)", text, re.MULTILINE)
    is_global = group in _GLOBAL_GROUPS and TARGET not in content
    return content, header[1] if header else "_global_" if is_global else None


def _check_labels(content: dict[str, Any], group: str, path: Path) -> None:
    """Verdicts name their budget and their form, so these must be what they say."""
    for label in ("budget", "form"):
        if label in content and group in _GLOBAL_GROUPS and group != label:
            raise InputError(
                f"{path}: `{label}: {content[label]}` would change only a label: "
                f"put `override /{label}: {content[label]}` under defaults"
            )
    if group == "budget" and path.stem != "smoke":
        for key in content.keys() - {*_OF_A_BUDGET}:
            raise InputError(f"{path}: {advice(key) or f'a budget sets only steps and eval, not {key}'}")


def _sweeper(content: dict[str, Any]) -> dict[str, Any]:
    node = content.setdefault("hydra", {}).get("sweeper")
    return node if isinstance(node, dict) else content["hydra"].setdefault("sweeper", {})


def _with_text_options(entry: Any) -> Any:
    """YAML reads an unquoted `on` or `off` as a truth value."""
    if not isinstance(entry, dict):
        return {True: "on", False: "off"}[entry] if isinstance(entry, bool) else entry
    return {key: _with_text_options(option) for key, option in entry.items()}
