"""Digests of source code, which tell when a compiled kernel or a finished run is out of date.

A digest covers a definition and all that it refers to, so an edit elsewhere in the same file changes nothing.
Nothing is imported. Comments, docstrings and formatting do not count.
"""

import ast
import hashlib
import site
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# A wheel carries conf/ inside the package; a checkout has it beside the package.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"

_LIBRARIES = {"torch", "stable_baselines3", "sb3_contrib", "gymnasium", "numpy"}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# Code that uses these can reach its whole module.
_REFLECTION = ("globals", "eval", "exec", "sys.modules")
_IMPORTERS = ("import_module", "__import__")
_ON_IMPORT = "__doc__"  # no statement defines it, so it stands for what merely importing a module does


@cache
def code_digest(*names: str) -> str:
    """Of these modules or definitions, given by their dotted names.

    It follows references into this package, the names' own packages, and any code that pip did not install.
    """
    packages = {PACKAGE.name, *(name.partition(".")[0] for name in names)}
    used: dict[str, set[_Statement]] = defaultdict(set)
    seen, waiting = set(names), list(names)
    while waiting:
        name = waiting.pop()
        if found := _locate(name, name.partition(".")[0] in packages):
            module, rest = found
            statements = module.statements_for(rest) - used[module.name]
            used[module.name] |= statements
            further = {*module.imported_as(rest), *(each for s in statements for each in s.references)}
            waiting += further - seen
            seen |= further
    texts = [
        (module, statement.shape, statement.references)
        for module, statements in sorted(used.items())
        for statement in sorted(statements, key=lambda statement: statement.position)
    ]
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:12]


def forget() -> None:
    """From now on, digests are of the files as they are now."""
    for cached in (code_digest, _locate, _stem):
        cached.cache_clear()


class _Statement:
    """One at the top level of a module."""

    def __init__(self, node: ast.stmt, module: "_Module") -> None:
        self.node, self.module, self.position = node, module, (node.lineno, node.col_offset)

    @cached_property
    def shape(self) -> str:
        return _shape(self.node)

    @cached_property
    def references(self) -> list[str]:
        """The full names of what it uses, in its own module and in others."""
        module, found = self.module, set()
        local = list(module.read_imports(self.node))
        for chain in _name_chains(self.node):
            first, dot, rest = chain.partition(".")
            imported = [*module.imports.get(first, []), *(full for alias, full in local if alias == first)]
            found |= {full + dot + rest for full in imported}
            if first in module.definitions:
                found.add(f"{module.name}.{first}")
            elif not imported:
                found |= {f"{star}.{chain}" for star in module.stars}
            if chain in _REFLECTION or chain.endswith("__subclasses__"):
                found.add(module.name)
        for node in ast.walk(self.node):
            if isinstance(node, ast.FunctionDef) and node.name == "__init_subclass__":
                found.add(module.name)
            elif isinstance(node, ast.Call) and node.args and isinstance(name := node.args[0], ast.Constant):
                found |= {str(name.value)} if ast.unparse(node.func).endswith(_IMPORTERS) else set()
        return sorted(found)


class _Module:
    def __init__(self, name: str, source: bytes, path: Path) -> None:
        self.name, self._package = name, name if path.stem == "__init__" else name.rpartition(".")[0]
        self.imports: dict[str, list[str]] = defaultdict(list)
        self.stars: list[str] = []
        self.definitions: dict[str, list[_Statement]] = defaultdict(list)
        self._effects: list[_Statement] = []  # they run on import, and may change anything
        self._imported_on_import = [f"{name.rpartition('.')[0]}.{_ON_IMPORT}"] * ("." in name)
        body = ast.parse(source, path).body
        own = {name for node in body for name in _defined(node)}
        for node in body:
            test = ast.unparse(node.test) if isinstance(node, ast.If) else ""
            if test == "__name__ == '__main__'" or _is_docstring(node):
                continue
            if not isinstance(node, ast.FunctionDef | ast.ClassDef):
                imports = list(self.read_imports(node))
                for alias, full in imports:
                    self.imports[alias].append(full)
                self.stars += [full.removesuffix(".*") for alias, full in imports if alias == "*"]
                if test.endswith("TYPE_CHECKING"):
                    continue
                self._imported_on_import += [f"{full.removesuffix('.*')}.{_ON_IMPORT}" for _, full in imports]
            if not isinstance(node, ast.Import | ast.ImportFrom):
                self._add(_Statement(node, self), own)

    def _add(self, statement: _Statement, own: set[str]) -> None:
        node = statement.node
        for name in (defined := _defined(node)):
            self.definitions[name].append(statement)
        # A decorator of the user's own may enter the definition in a registry.
        decorators = [chain for each in getattr(node, "decorator_list", []) for chain in _name_chains(each)]
        if not defined or any(self._is_users(chain.partition(".")[0], own) for chain in decorators):
            self._effects.append(statement)

    def _is_users(self, name: str, own: set[str]) -> bool:
        packages = {full.partition(".")[0] for full in self.imports.get(name, [])} - {PACKAGE.name}
        return name in own or any(_stem(each, each == self.name.partition(".")[0]) for each in packages)

    def read_imports(self, tree: ast.AST) -> Iterator[tuple[str, str]]:
        """Each name that is imported, and its full name."""
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    first = alias.name.partition(".")[0]
                    yield (alias.asname, alias.name) if alias.asname else (first, first)
            elif isinstance(node, ast.ImportFrom) and (self._package or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), self._package)
                yield from ((alias.asname or alias.name, f"{base}.{alias.name}") for alias in node.names)

    def statements_for(self, rest: list[str]) -> set[_Statement]:
        """Those that make the named attribute or, without a name, the whole module."""
        names = rest[:1] or list(self.definitions)
        return {*self._effects, *(each for name in names for each in self.definitions.get(name, []))}

    def imported_as(self, rest: list[str]) -> list[str]:
        """Where the named attribute may come from, if it is imported here."""
        if not rest:
            return [
                *self._imported_on_import,
                *(full for each in self.imports.values() for full in each),
                *self.stars,
            ]
        if rest[0] in self.imports:
            return [
                *self._imported_on_import,
                *(".".join([full, *rest[1:8]]) for full in self.imports[rest[0]]),
            ]
        return [*self._imported_on_import, *(".".join([star, *rest]) for star in self.stars)]


@cache
def _locate(name: str, even_installed: bool) -> tuple[_Module, list[str]] | None:
    """The module in which a dotted name lies, and the rest of the name. None if it is not followed."""
    first, *rest = name.split(".")
    if not (stem := _stem(first, even_installed)):
        return None
    parts = [first]
    while rest and ((stem / rest[0]).is_dir() or (stem / f"{rest[0]}.py").is_file()):
        parts.append(rest.pop(0))
        stem /= parts[-1]
    paths = [path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()]
    return (_read(".".join(parts), paths[0].read_bytes(), paths[0]), rest) if paths else None


@cache
def _stem(package: str, even_installed: bool) -> Path | None:
    if package in _LIBRARIES or package == "__main__" or not package or not (spec := find_spec(package)):
        return None
    place = Path(next(iter(spec.submodule_search_locations or [spec.origin or "."])))
    if package in sys.stdlib_module_names and (
        not spec.has_location or place.is_relative_to(_STANDARD_LIBRARY)
    ):
        return None
    installed = any(map(place.is_relative_to, [*site.getsitepackages(), site.getusersitepackages()]))
    return place.with_suffix("") if even_installed or not installed else None


@cache
def _read(name: str, source: bytes, path: Path) -> _Module:
    return _Module(name, source, path)


def _defined(node: ast.stmt) -> list[str]:
    """The names that a statement defines, if that is all that it does."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = [part for target in targets for part in ast.walk(target)]
    if any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
        return []
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _name_chains(node: ast.AST) -> Iterator[str]:
    """Each use of a name, with the attributes that follow it: `np.random.seed`."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        yield ".".join([node.id, *reversed(attributes)])
    for child in ast.iter_child_nodes(node):
        yield from _name_chains(child)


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
