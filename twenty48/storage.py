"""Versioned JSON and safetensors files: written whole or not at all, and refused by name when unfit."""

import json
import mmap
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from twenty48.errors import InputError

Arrays = dict[str, np.ndarray]

# The newest version of each stored format. docs/runs.md describes them.
FORMATS = {"run": 1, "result": 1, "checkpoint": 1, "model": 3, "dataset": 2, "shard": 1}

_MAX_JSON_BYTES = 16 << 20
_DTYPES = {"BOOL": "?", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{sign}{8 * size}": f"<{sign.lower()}{size}" for sign in "IU" for size in (1, 2, 4, 8)
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once it is completely on disk."""
    scratch = path.with_name(f".{path.name}.partial")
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
    with _refusing(path, kind):
        if path.stat().st_size > _MAX_JSON_BYTES:
            raise InputError(f"{path} is too large for a twenty48 {kind} file")
        return _unstamped(path, kind, json.loads(path.read_bytes()))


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


def read_arrays(path: Path, kind: str) -> tuple[Arrays, dict[str, Any]]:
    """A file's arrays, as read-only memory maps that processes share, and its facts."""
    with _refusing(path, kind):
        path.stat()
        with safe_open(path, "numpy") as file:  # checks that the header and the size agree
            facts = _unstamped(path, kind, json.loads((file.metadata() or {}).get("twenty48", "null")))
            with path.open("rb") as raw:
                mapping = mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ)
        content = np.frombuffer(with_huge_pages(mapping), np.uint8)
        start = 8 + int(content[:8].view("<u8")[0])
        header = json.loads(content[8:start].tobytes())
        del header["__metadata__"]
        arrays = {}
        for name, entry in header.items():
            data = content[start:][slice(*entry["data_offsets"])]
            arrays[name] = data.view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        return arrays, facts


def with_huge_pages(mapping: mmap.mmap) -> mmap.mmap:
    """Ask for huge pages, which speed up random reads where the system has them."""
    with suppress(AttributeError, OSError):
        mapping.madvise(mmap.MADV_HUGEPAGE)
    return mapping


def _stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMATS[kind], "file": kind, **content}


def _unstamped(path: Path, kind: str, content: Any) -> dict[str, Any]:
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise InputError(f"{path} is not a twenty48 {kind} file")
    if (version := content.pop("format")) > FORMATS[kind]:
        raise InputError(f"{path} has format {version}, newer than this release reads: upgrade twenty48")
    if content.pop("file", None) != kind:
        raise InputError(f"{path} is not a twenty48 {kind} file")
    return content


@contextmanager
def _refusing(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (SafetensorError, ValueError, KeyError, RecursionError):
        raise InputError(f"{path} is cut off, damaged or not a twenty48 {kind} file") from None
