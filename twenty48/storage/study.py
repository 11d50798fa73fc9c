"""study.json: the runs that a study has asked for, and what it calls them.

A run lies once in `runs/`, however many studies share it. A study's folder holds this list, and links.
"""

import os
from contextlib import suppress
from pathlib import Path

from twenty48.core.settings import Settings, checked
from twenty48.storage.files import locked, read_json, write_json
from twenty48.storage.record import Evaluation

STUDY = "study.json"


class Member(Settings):
    run: Path
    exp: str
    budget: str
    notes: str
    eval: Evaluation
    typed: dict[str, str]  # the overrides that asked for it
    # Equal for the same request under other code or another evaluation, of which the later one stands.
    request: str


class Study(Settings):
    name: str | None  # None for runs outside any study
    baseline: str | None
    question: str
    members: list[Member]


def read_study(folder: Path) -> Study:
    """With paths that work from here. A copy that followed the links holds the runs in their place."""
    study = _read(folder)
    members = []
    for member in study.members:
        shared = Path(os.path.normpath(folder.resolve() / member.run))
        members.append(member.model_copy(update={"run": shared if shared.exists() else folder / shared.name}))
    return study.model_copy(update={"members": members})


def record_study(folder: Path, study: Study) -> None:
    """Add these members to those that the study has. Its baseline and question are the new ones."""
    with locked(folder):
        before = _read(folder).members if (folder / STUDY).exists() else []
        again = {member.request for member in study.members}
        members = [member for member in before if member.request not in again]
        members += [
            member.model_copy(update={"run": Path(os.path.relpath(member.run.resolve(), folder.resolve()))})
            for member in study.members
        ]
        content = study.model_copy(update={"members": members}).model_dump(mode="json")
        write_json(folder / STUDY, "study", content)
        if study.name:
            _link(folder, {member.run for member in before}, {member.run for member in members})


def _read(folder: Path) -> Study:
    return checked(Study, read_json(folder / STUDY, "study"), origin=folder / STUDY)


def _link(folder: Path, before: set[Path], now: set[Path]) -> None:
    for run in before - now:
        if (link := folder / run.name).is_symlink():
            link.unlink()
    for run in now:
        with suppress(
            OSError
        ):  # it is there already, or the file system has no links, which only people need
            (folder / run.name).symlink_to(run, target_is_directory=True)
