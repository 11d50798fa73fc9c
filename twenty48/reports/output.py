"""Writing a report's files: all of them or none, and never over a file of the user's."""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.reports.text import listed
from twenty48.storage.files import partial_path
from twenty48.storage.locks import locked
from twenty48.storage.migrations.reports import files_of_earlier_report

Files = dict[Path, bytes]

_CHECKSUMS = ".sha256"  # of the files that the last report wrote, as sha256sum lists them


def write_files(out: Path, report: dict[str, bytes], publication: Files, published: Collection[Path]) -> None:
    """The report replaces the earlier one in `out`, and the publication the files that were `published`."""
    files = {out / name: content for name, content in report.items()} | publication
    if not (out / ".lock").exists():  # a refusal should not even leave a lock in the user's folder
        _refuse_to_overwrite(files, {*_earlier_report(out), *published})
    with locked(out):  # two sweeps may end at once
        earlier = {*_earlier_report(out), *published}
        _refuse_to_overwrite(files, earlier)
        lines = [f"{_checksum(files[out / name])}  {name}\n" for name in report]
        _replace(files | {out / _CHECKSUMS: "".join(lines).encode()}, earlier - files.keys())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _earlier_report(out: Path) -> list[Path]:
    """Its files, less any that the user has edited since."""
    if not (out / _CHECKSUMS).exists():
        return files_of_earlier_report(out)
    listing = (out / _CHECKSUMS).read_text(encoding="utf-8", errors="replace")
    listed_files = re.findall(r"(?m)^(\w+)  ((?:figures/|tables/)?\w+\.\w+)$", listing)
    return [
        out / name
        for checksum, name in listed_files
        if (out / name).is_file() and _checksum((out / name).read_bytes()) == checksum
    ]


def _refuse_to_overwrite(files: Files, ours: Collection[Path]) -> None:
    theirs = [
        str(path)
        for path, content in files.items()
        if os.path.lexists(path)
        and path not in ours
        and not (path.is_file() and path.read_bytes() == content)
    ]
    if theirs:
        raise InputError(
            f"the report would overwrite {listed(theirs, 4)}, which you wrote or edited. "
            "Move your files, or choose another folder"
        )


def _replace(files: Files, stale: Collection[Path]) -> None:
    """Every file is on disk before the first takes its place."""
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial_path(path).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        try:
            _move_into_place(files, stale)
        except KeyboardInterrupt:  # half of each report would be worse than either
            _move_into_place(files, stale)
            raise
    finally:
        for path in files:
            partial_path(path).unlink(missing_ok=True)


def _move_into_place(files: Files, stale: Collection[Path]) -> None:
    for path in stale:
        path.unlink(missing_ok=True)
    for path in files:
        if partial_path(path).exists():
            partial_path(path).replace(path)
