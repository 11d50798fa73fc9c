"""Digests of source code, which tell when a compiled kernel or a finished run is out of date."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def code_digest(*modules: str) -> str:
    """A digest of these modules and of all that they import from the package, without running them.

    Comments, docstrings and formatting do not count.
    """
    texts: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in texts and (source := _read(module)):
            texts[module], imports = source
            waiting += imports
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:12]


@cache
def _read(module: str) -> tuple[str, list[str]] | None:
    """A module's normalised text and the names that it imports, or None if it is not one of ours."""
    top, *parts = module.split(".")
    if top != PACKAGE.name or not parts:
        return None
    stem = PACKAGE.joinpath(*parts)
    is_package = stem.is_dir()
    path = stem / "__init__.py" if is_package else stem.with_suffix(".py")
    if not path.is_file():
        return None
    tree = ast.parse(path.read_bytes(), path)
    imports: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            anchor = [top, *parts][: len(parts) + 1 + is_package - node.level] if node.level else []
            base = ".".join([*anchor, *filter(None, [node.module])])
            imports += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return _shape(tree), imports


def _shape(node: object) -> str:
    """Like `ast.dump`, but without the empty fields that newer Pythons add, so that all versions agree."""
    if isinstance(node, list):
        return f"[{','.join(map(_shape, node))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (f"{name}={_shape(value)}" for name, value in ast.iter_fields(node) if value not in (None, []))
    return f"{type(node).__name__}({','.join(fields)})"
