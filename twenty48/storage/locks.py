"""One writer for a folder, on any file system."""

import errno
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from twenty48.core import interrupt

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE, _LEASE_SECONDS = ".lease", 60
_FOR_EVER = -1


def locked(folder: Path) -> AbstractContextManager[bool]:
    """Wait until no other process writes into this folder."""
    return _holding(folder, _FOR_EVER)


def lock_if_free(folder: Path) -> AbstractContextManager[bool]:
    """Waits only for a lease that looks abandoned: it is taken over once it has been seen to run out."""
    with suppress(FileNotFoundError):
        if time.time() - (folder / _LEASE).stat().st_mtime > _LEASE_SECONDS:
            return _holding(folder, 2 * _LEASE_SECONDS)
    return _holding(folder, 0)


def is_locked(folder: Path) -> bool:
    with _holding(folder, 0) as is_ours:
        return not is_ours


@contextmanager
def _holding(folder: Path, seconds: float) -> Iterator[bool]:
    """The system frees a dead process's `flock`. Without that, a lease ends when it is no longer renewed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock: BaseFileLock = FileLock(folder / ".lock", fallback_to_soft=False)
    check: Any = interrupt.check if seconds else None  # it raises, at a stop
    with suppress(Timeout):
        try:
            lock.acquire(seconds, cancel_check=check)
        except OSError as error:  # which a Timeout is too
            if error.errno not in _NO_FLOCK:
                raise
            lock = SoftFileLease(folder / _LEASE, lease_duration=_LEASE_SECONDS)
            lock.acquire(seconds, cancel_check=check)
    try:
        yield lock.is_locked
    finally:
        lock.release()
