"""Digests of source files, which tell when a compiled kernel or a finished run is out of date.

A module counts whole, less its comments, docstrings and formatting, and so does each module that it imports.
Nothing is imported to find them.
"""

import ast
import hashlib
import json
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parent.parent
# A wheel carries conf/ inside the package; a checkout has it beside the package.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"

# A run records these libraries' versions instead, and a verdict says when they differ.
LIBRARIES = ("gymnasium", "numba", "numpy", "sb3_contrib", "stable_baselines3", "torch")
# `import twenty48` leads here, but no weight depends on them.
_FRONT_ENDS = ("twenty48.commands", "twenty48.reports", "twenty48.sweeps")
# No kernel reads a function or a constant from these.
_BESIDE_KERNELS = ("twenty48.core", "twenty48.storage", "twenty48.evaluation", "twenty48.learners.settings")


class Source(NamedTuple):
    path: Path  # of a module's file, or of an installed package that counts whole
    digest: str
    imports: frozenset[str] = frozenset()
    users_text: bytes | None = None  # if it is a file of the user's own


def digest(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def is_ours(name: str) -> bool:
    return name.partition(".")[0] == PACKAGE.name


def sources(names: Iterable[str], skipped: tuple[str, ...] = _FRONT_ENDS) -> dict[str, Source]:
    """By name, the modules that hold these dotted names, and all that they import."""
    waiting = list(names)
    named_packages = {name.partition(".")[0] for name in waiting}
    found: dict[str, Source | None] = {}
    while waiting:
        name = waiting.pop()
        if name in found or name.startswith(skipped):
            continue
        found[name] = source = _source(name, name.partition(".")[0] in named_packages)
        if source:
            waiting += source.imports
        # Importing a module runs its package's __init__.py. Ours only offers names.
        if (parent := name.rpartition(".")[0]) not in ("", PACKAGE.name):
            waiting.append(parent)
    return {name: source for name, source in sorted(found.items()) if source}


def source_digests(names: Iterable[str], skipped: tuple[str, ...] = _FRONT_ENDS) -> dict[str, str]:
    return {name: source.digest for name, source in sources(names, skipped).items()}


def kernel_digest(module: str) -> str:
    return digest(source_digests([module], _BESIDE_KERNELS))


def forget() -> None:
    """From now on, digests are of the files as they are now."""
    _source.cache_clear()
    _find.cache_clear()


@cache
def _source(name: str, is_named: bool) -> Source | None:
    """`is_named` says that a config names the module's package, which is then the user's wherever it lies."""
    package = name.partition(".")[0]
    if package in LIBRARIES or not (spec := _find(name)) or not (spec.has_location and spec.origin):
        return None
    path = Path(spec.origin)
    if package in sys.stdlib_module_names and path.is_relative_to(sysconfig.get_path("stdlib")):
        return None
    is_installed = any(map(path.is_relative_to, [*site.getsitepackages(), site.getusersitepackages()]))
    if is_installed and not (is_named or is_ours(name)):
        # It may be a library too large to parse, so all its bytes count, and its imports are not followed.
        files = sorted(path.parent.rglob("*.py")) if spec.submodule_search_locations else [path]
        return Source(path, _digest_of_bytes(files))
    if path.suffix != ".py":
        return Source(path, _digest_of_bytes([path]))
    return _parsed(name, path, path.read_bytes())


@cache
def _find(name: str) -> ModuleSpec | None:
    parent, _, last = name.rpartition(".")
    if not parent:
        return find_spec(name) if name.isidentifier() and name != "__main__" else None
    folders = (spec := _find(parent)) and spec.submodule_search_locations
    return PathFinder.find_spec(last, list(folders)) if folders else None


def _digest_of_bytes(files: list[Path]) -> str:
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])


@cache
def _parsed(name: str, path: Path, text: bytes) -> Source:
    try:
        tree = ast.parse(text)
    except SyntaxError:  # whatever imports it says so
        return Source(path, _digest_of_bytes([path]))
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    imports = frozenset(_imports(tree, package))
    if is_ours(name):
        return Source(path, digest(_shape(tree)), frozenset(filter(is_ours, imports)))
    return Source(path, digest(_shape(tree)), imports, text)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """The full names of all that a module imports, anywhere in it."""
    for node in ast.walk(tree):
        with suppress(ImportError):  # a relative import that leads out of its package
            match node:
                case ast.Import(names=names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module=module, names=names, level=level):
                    base = resolve_name("." * level + (module or ""), package)
                    yield base
                    yield from (f"{base}.{alias.name}" for alias in names)
                case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                    if ast.unparse(function).endswith(("import_module", "__import__")):
                        yield resolve_name(name, package)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _shape(node: object) -> str:
    """Like `ast.dump`, but without the empty fields that newer Pythons add, so that all versions agree."""
    if isinstance(node, list):
        return f"[{','.join(_shape(item) for item in node if not _is_docstring(item))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (f"{name}={_shape(value)}" for name, value in ast.iter_fields(node) if value not in (None, []))
    return f"{type(node).__name__}({','.join(fields)})"
