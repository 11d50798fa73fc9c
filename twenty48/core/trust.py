"""Which code a stored file may name. Importing a module runs it, so a file alone must not cause that."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.names import names_our_part
from twenty48.core.parts import imported, targets
from twenty48.core.settings import Modules, checked_key
from twenty48.core.sources import is_ours

_trusted: ContextVar[tuple[str, ...]] = ContextVar("trusted", default=())


@contextmanager
def trusting(modules: str | Iterable[str]) -> Iterator[None]:
    listed = checked_key("trusted", Modules, modules if isinstance(modules, str) else list(modules))
    token = _trusted.set((*_trusted.get(), *listed))
    try:
        yield
    finally:
        _trusted.reset(token)


def trusted_now() -> tuple[str, ...]:
    return _trusted.get()


def own_names(names: Iterable[str]) -> set[str]:
    """What to trust for targets that the user's own config names: these, and their modules."""
    foreign = [name for name in names if not (names_our_part(name) or is_ours(name))]
    return {*foreign, *(name.rpartition(".")[0] for name in foreign)}


def require_trust(stored: Any, origin: object) -> None:
    """Refuse content that names anything but our own parts and what the trusted modules define."""
    for target in targets(stored):
        module, package = target.rpartition(".")[0][:80], target.partition(".")[0]
        if names_our_part(target) or target in _trusted.get():
            continue
        if _is_trusted(module):
            # `my_ideas.os.system` only passes through the trusted module.
            module = str(getattr(imported(target), "__module__", ""))
            if module.partition(".")[0] == package or _is_trusted(module):
                continue
        elif is_ours(target) or not module:
            raise InputError(f"{origin} names {target[:80]}, which is no part")
        raise InputError(
            f"{origin} needs the module {module!r}, and importing it runs its code: "
            f"if you trust it, add trusted={module!r}"
        )


def _is_trusted(module: str) -> bool:
    return any(f"{module}.".startswith(f"{each}.") for each in _trusted.get())
