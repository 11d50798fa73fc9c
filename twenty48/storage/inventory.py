"""All the runs in an `output_dir`: their states, their files, and the studies and runs that use them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.storage import record
from twenty48.storage.claims import read_claims
from twenty48.storage.files import refusing
from twenty48.storage.locks import is_locked
from twenty48.storage.study import RUNS, STUDY, Study, read_study

RUN_NAME = re.compile(r"-seed\d+-[\w.-]+")  # how the name of a run's folder ends
_DEEPEST = 4  # levels of folders, enough for an output_dir within another


@dataclass(eq=False)
class StoredRun:
    folder: Path  # with links resolved
    result: record.Result | None = None
    fault: str = ""  # why its records cannot be read
    state: str = "not begun"  # or its result's status, or queued, killed or damaged
    is_claimed: bool = False  # a command is about to train or read it
    studies: list[Study] = field(default_factory=list)  # that list it
    replaced_in: list[Study] = field(default_factory=list)
    readers: list[StoredRun] = field(default_factory=list)  # the runs whose input it is

    @cached_property
    def files(self) -> dict[str, os.stat_result]:
        """By their paths within its folder. A link counts as a file, and is not followed."""
        found = {}
        for folder, _, names in self.folder.walk():
            below = folder.relative_to(self.folder)
            for name in names:
                with suppress(OSError):  # a run in progress replaces its files
                    found[(below / name).as_posix()] = (folder / name).lstat()
        return found


class Inventory:
    """It reads no weights and imports no learner."""

    def __init__(self, output_dir: Path) -> None:
        if not os.path.isdir(output_dir):  # noqa: PTH112 (Path.is_dir raises on over-long names)
            raise InputError(f"there is no folder {output_dir}: give the runs' folder as output_dir=FOLDER")
        found = {folder.resolve(): is_run for folder, is_run in _find(output_dir, _DEEPEST)}
        self.by_folder = {folder: _read(folder) for folder in sorted(found) if found[folder]}
        self.runs = list(self.by_folder.values())
        self.study_faults: list[str] = []
        for folder in sorted(folder for folder in found if not found[folder]):
            try:
                self._add_study(read_study(folder))
            except InputError as error:
                self.study_faults.append(str(error))
        self._add_readers()
        self.queued = self._add_claims(output_dir)  # the names of runs that have no folder yet

    def _add_study(self, study: Study) -> None:
        for run in self._at({*study.runs, *study.trials}):
            run.studies.append(study)
        for run in self._at(study.replaced):
            run.replaced_in.append(study)

    def _at(self, folders: Iterable[Path]) -> list[StoredRun]:
        return [run for folder in folders if (run := self.by_folder.get(folder.resolve()))]

    def is_finished(self, study: Study) -> bool:
        return sum(run.state == "finished" for run in self._at(study.runs)) == len(study.runs)

    def _add_readers(self) -> None:
        """By the folders' names in a run's records, which finds inputs under any key and in any format."""
        named: dict[str, list[StoredRun]] = {}
        for run in self.runs:
            for ending in RUN_NAME.findall(run.folder.name):
                named.setdefault(ending, []).append(run)
        for reader in self.runs:
            config = _text(reader.folder / record.CONFIG) or _text(reader.folder / record.RUN)
            for ending in set(RUN_NAME.findall(config + _text(reader.folder / record.RESULT))):
                for run in named.get(ending, ()):
                    if run is not reader:
                        run.readers.append(reader)

    def _add_claims(self, output_dir: Path) -> set[str]:
        ended = {run.folder.name for run in self.runs if run.state in ("finished", "failed")}
        claimed, queued = set(), set()
        for claim in read_claims(output_dir):
            names = claim.names()
            if _is_held(claim.folder):
                queued |= names
            elif names <= ended:  # its command was killed, and has left no job in a queue
                continue
            claimed |= names
        for run in self.runs:
            run.is_claimed = run.folder.name in claimed
            if run.folder.name in queued and run.state in ("not begun", "interrupted", "killed"):
                run.state = "queued"
        return queued - {run.folder.name for run in self.runs}


def bytes_used(files: Iterable[os.stat_result]) -> int:
    """A file with several hard links counts once."""
    return sum({(file.st_dev, file.st_ino): file.st_size for file in files}.values())


def bytes_freed(files: list[os.stat_result]) -> int:
    """By deleting these. A file stays on disk while it has another hard link."""
    links = Counter((file.st_dev, file.st_ino) for file in files)
    return bytes_used(file for file in files if links[file.st_dev, file.st_ino] >= file.st_nlink)


def _find(folder: Path, depth: int) -> Iterator[tuple[Path, bool]]:
    """The folders of runs and of studies, each with whether it is a run's."""
    with suppress(OSError):
        entries = {entry.name: entry for entry in os.scandir(folder)}
        has_records = record.RUN in entries or record.RESULT in entries
        if _has_a_runs_name(folder) or (has_records and STUDY not in entries):
            yield folder, True
            return
        if STUDY in entries:
            yield folder, False
        for name, entry in entries.items():
            if depth and entry.is_dir() and not name.startswith("."):
                yield from _find(folder / name, depth - 1)


def _has_a_runs_name(folder: Path) -> bool:
    return folder.parent.name == RUNS and bool(RUN_NAME.search(folder.name))


def _read(folder: Path) -> StoredRun:
    if not any(os.path.lexists(folder / name) for name in (record.RUN, record.RESULT)):
        return StoredRun(folder)
    try:
        result = record.read_result(folder)
        record.read_info(folder)
    except InputError as error:
        return StoredRun(folder, fault=str(error), state="damaged")
    was_killed = result.status == "running" and not _is_held(folder)
    return StoredRun(folder, result, state="killed" if was_killed else result.status)


def _is_held(folder: Path) -> bool:
    try:
        return is_locked(folder)
    except OSError:  # another user's folder, of which we cannot tell
        return True


def _text(path: Path) -> str:
    with suppress(InputError), refusing(path, "run"):
        return path.read_text(encoding="utf-8", errors="replace")
    return ""
