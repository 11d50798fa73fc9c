"""One writer for a folder, on any file system."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from twenty48.core import interrupt

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE_SECONDS = 60


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process writes into this folder."""
    lock = _lock(folder)
    while not _acquired(lock, 0.2):
        interrupt.check()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def lock_if_free(folder: Path) -> Iterator[bool]:
    lock = _lock(folder)
    try:
        yield _acquired(lock, 0)
    finally:
        lock.release()


def is_locked(folder: Path) -> bool:
    with lock_if_free(folder) as is_free:
        return not is_free


def _lock(folder: Path) -> BaseFileLock:
    """The system frees a dead process's `flock`. Without that, a lease ends when it is no longer renewed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", fallback_to_soft=False)
    try:
        _acquired(lock, 0)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        return SoftFileLease(folder / ".lease", lease_duration=_LEASE_SECONDS)
    return lock


def _acquired(lock: BaseFileLock, seconds: float) -> bool:
    with suppress(Timeout):
        return lock.is_locked or bool(lock.acquire(timeout=seconds))
    return False
