"""One writer for a folder, on any file system."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from twenty48.core import interrupt

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE, _LEASE_SECONDS = ".lease", 60


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process writes into this folder."""
    with _lock(folder) as lock:
        while not _acquired(lock, 0.2):
            interrupt.check()
        yield


@contextmanager
def lock_if_free(folder: Path) -> Iterator[bool]:
    """Waits only for a lease that looks abandoned: it is taken over once it has been seen to run out."""
    seconds = 0
    with suppress(FileNotFoundError):
        if time.time() - (folder / _LEASE).stat().st_mtime > _LEASE_SECONDS:
            seconds = 2 * _LEASE_SECONDS
    with _lock(folder) as lock:
        yield _acquired(lock, seconds)


def is_locked(folder: Path) -> bool:
    with _lock(folder) as lock:
        return not _acquired(lock, 0)


@contextmanager
def _lock(folder: Path) -> Iterator[BaseFileLock]:
    """The system frees a dead process's `flock`. Without that, a lease ends when it is no longer renewed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock: BaseFileLock = FileLock(folder / ".lock", fallback_to_soft=False)
    try:
        _acquired(lock, 0)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        lock = SoftFileLease(folder / _LEASE, lease_duration=_LEASE_SECONDS)
    try:
        yield lock
    finally:
        lock.release()


def _acquired(lock: BaseFileLock, seconds: float) -> bool:
    with suppress(Timeout):
        return lock.is_locked or bool(lock.acquire(timeout=seconds))
    return False
