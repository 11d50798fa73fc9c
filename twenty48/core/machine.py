"""What this process may use. In a container or on a cluster, that is less than the machine has."""

import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from twenty48.core.errors import InputError

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def usable_cores() -> int:
    import joblib  # slow to import

    return joblib.cpu_count()


def usable_memory() -> int:
    """In bytes. Any control group above this process's own may set the limit."""
    limits = [psutil.virtual_memory().total]
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            file = "memory.limit_in_bytes" if controllers else "memory.max"  # versions 1 and 2
            with suppress(OSError, ValueError):  # there is none, or it says "max"
                limits.append(int((_GROUPS / controllers / folder / file).read_text()))
    return min(limits)


def require_memory(needed: int) -> None:
    if needed > (memory := usable_memory()):
        raise InputError(
            f"the run and its inputs need {needed / 1e9:,.1f} GB of memory; "
            f"this machine has {memory / 1e9:,.1f} GB"
        )


def require_disk(folder: Path, needed: int) -> None:
    nearest = next(filter(Path.exists, [folder, *folder.absolute().parents]))
    if needed > (free := shutil.disk_usage(nearest).free):
        raise InputError(
            f"the run and its inputs need {needed / 1e9:,.1f} GB of disk; "
            f"{nearest} has {free / 1e9:,.1f} GB free"
        )


def require_sweeps() -> None:
    """A child that watches its input hangs on Windows, as soon as it loads a library."""
    if sys.platform == "win32":
        raise InputError("sweeps need Linux or macOS: on Windows, use WSL, or train one run at a time")
