"""Versioned JSON, YAML and safetensors files: written whole or not at all, and refused by name when unfit."""

import hashlib
import json
import mmap
import os
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from twenty48.core.errors import InputError
from twenty48.storage.migrations import FORMATS, Stored, migrate

Arrays = dict[str, np.ndarray]

_MAX_JSON_BYTES, _MAX_MODEL_JSON_BYTES = 128 << 20, 1 << 20
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
_DTYPES = {"BOOL": "?", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{sign}{8 * size}": f"<{sign.lower()}{size}" for sign in "IU" for size in (1, 2, 4, 8)
}


def partial_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once it is completely on disk."""
    scratch = partial_path(path)
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
            if sys.platform == "linux":  # writing cached it in small pages; a fresh read can get huge ones
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(_stamped(kind, content), indent=2, allow_nan=False) + "\n")


def read_json(path: Path, kind: str) -> dict[str, Any]:
    with refusing(path, kind):
        if path.stat().st_size > (_MAX_MODEL_JSON_BYTES if kind == "model" else _MAX_JSON_BYTES):
            raise InputError(f"{path} is too large for a twenty48 {kind} file")
        return _current(path, kind, json.loads(path.read_bytes()), {}).content


def write_yaml(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    write_text(path, yaml.safe_dump(_stamped(kind, content), sort_keys=False, allow_unicode=True))


def read_yaml(path: Path, kind: str) -> dict[str, Any]:
    with refusing(path, kind):
        first = {"format": 1, "file": kind}  # the first config.yaml had no number
        return _current(path, kind, first | yaml.safe_load(path.read_bytes()), {}).content


def write_arrays(path: Path, kind: str, arrays: Arrays, facts: Mapping[str, Any] | None = None) -> None:
    """Save arrays, and facts that JSON can hold, as one safetensors file."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode
        try:
            save_file(contiguous, scratch, {"twenty48": json.dumps(_stamped(kind, facts or {}))})
        except SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from None
        scratch.chmod(mode)  # safetensors ignores the umask


def array_header(kind: str, name: str, dtype: str, size: int, facts: Mapping[str, Any]) -> bytes:
    """How a safetensors file of one flat array begins, for an array that is written in parts."""
    entry = {"dtype": dtype, "shape": [size], "data_offsets": [0, size * np.dtype(_DTYPES[dtype]).itemsize]}
    header = json.dumps(
        {"__metadata__": {"twenty48": json.dumps(_stamped(kind, facts))}, name: entry}
    ).encode()
    header += b" " * (-(8 + len(header)) % 4096)
    return len(header).to_bytes(8, "little") + header


def link_or_copy(source: Path, path: Path) -> None:
    """A hard link takes no room on disk, and shares its pages in memory."""
    path.unlink(missing_ok=True)
    try:
        path.hardlink_to(source)
    except OSError:
        with replacing(path) as scratch:
            shutil.copyfile(source, scratch)


def read_arrays(path: Path, kind: str) -> tuple[Arrays, dict[str, Any]]:
    """A file's arrays, as read-only memory maps that processes share, and its facts."""
    with refusing(path, kind):
        # Opening it checks that the header and the size agree.
        with safe_open(path, "numpy"), path.open("rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        content = np.frombuffer(with_huge_pages(mapping), np.uint8)
        start = 8 + int(content[:8].view("<u8")[0])
        header = json.loads(content[8:start].tobytes())
        facts = json.loads(header.pop("__metadata__", {}).get("twenty48", "null"))
        arrays = {}
        for name, entry in header.items():
            data = content[start:][slice(*entry["data_offsets"])]
            arrays[name] = data.view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        stored = _current(path, kind, facts, arrays)
        return stored.arrays, stored.content


def file_digest(path: Path) -> str:
    with refusing(path, "run"):
        status = path.stat()
        return _digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache
def _digest(path: Path, *_unchanged: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def with_huge_pages(mapping: mmap.mmap) -> mmap.mmap:
    """Ask for huge pages, which speed up random reads where the system has them."""
    with suppress(AttributeError, OSError):
        mapping.madvise(mmap.MADV_HUGEPAGE)
    return mapping


def _stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMATS[kind], "file": kind, **content}


def _current(path: Path, kind: str, content: Any, arrays: Arrays) -> Stored:
    """What a file holds, in the newest format."""
    if not isinstance(content, dict) or content.pop("file", None) != kind:
        raise InputError(f"{path} is not a twenty48 {kind} file")
    if (version := content.pop("format")) > FORMATS[kind]:
        raise InputError(f"{path} has format {version}, newer than this release reads: upgrade twenty48")
    stored = Stored(path, content, arrays)
    migrate(kind, version, stored)
    return stored


@contextmanager
def refusing(path: Path, kind: str) -> Iterator[None]:
    """Around the reading of a file. Whatever goes wrong becomes one line that names it."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe or a device may never end
            raise InputError(f"{path} is not a regular file")
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (SafetensorError, yaml.YAMLError, *_MALFORMED):
        raise InputError(f"{path} is cut off, damaged or not a twenty48 {kind} file") from None
