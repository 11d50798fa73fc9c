"""A typed key either acts or is refused."""

from collections.abc import Sequence
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.parts import Part
from twenty48.core.settings import Settings
from twenty48.sweeps.plan import Request


def refuse_idle_keys(requests: Sequence[Request]) -> None:
    """In a grid, it is enough that a key acts in some of the jobs."""
    for key in dict.fromkeys(key for request in requests for key in request.typed):
        users = [request for request in requests if key in request.typed]
        if all(_why_idle(request, key) for request in users):
            raise InputError(f"{key} has no effect {_why_idle(users[0], key)}")


def _why_idle(request: Request, key: str) -> str | None:
    path = key.split(".")
    if path[0] in ("trials", "tuning") and request.keys.design != "tune":
        return "without design=tune"
    if path[0] == "budgets" and len(path) > 1 and path[1] != request.config.budget:
        return f"at budget={request.config.budget}"
    node: Any = request.config
    for depth, name in enumerate(path):
        if isinstance(node, Settings | Part) and name in node.unused():
            return f"with the other settings of {'.'.join(path[:depth]) or 'this run'}"
        node = node.get(name) if isinstance(node, dict) else getattr(node, name, None)
    return None
