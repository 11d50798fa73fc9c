"""A sweep's fork server imports this last. It does once what each job would otherwise do for itself."""

import sys
from contextlib import suppress
from typing import Any

from numba.core.dispatcher import Dispatcher

from twenty48.core.machine import usable_cores
from twenty48.core.settings import Settings
from twenty48.core.sources import is_ours, sources


def _warm_up() -> None:
    modules = {name: module for name, module in sys.modules.items() if is_ours(name)}
    sources(modules)  # a job reads the files again, but parses only those that have changed
    usable_cores()
    for member in [member for module in modules.values() for member in vars(module).values()]:
        with suppress(Exception):  # a job then does it, and reports the fault
            if isinstance(member, Dispatcher):
                _load_from_the_cache(member)
            elif isinstance(member, type) and issubclass(member, Settings):
                member.model_rebuild()


def _load_from_the_cache(kernel: Any) -> None:
    for signature, *_ in kernel._cache._cache_file._load_index():
        kernel.compile(signature)


_warm_up()
