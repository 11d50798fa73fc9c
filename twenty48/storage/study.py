"""study.json: the runs that a study has asked for, and what it calls them.

A run lies once in `runs/`, however many studies share it. A study's folder holds this list, and links.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from twenty48.core.settings import Settings, checked
from twenty48.storage.files import read_json, write_json
from twenty48.storage.locks import locked
from twenty48.storage.record import Evaluation

STUDY = "study.json"


class Plan(Settings):
    """Seeds that are added in rounds."""

    seeds: list[int]
    looks: tuple[int, ...]  # how many of them each round has
    baseline: int  # its place among the arms
    family: int  # the comparisons among which the chance of an error is shared


class Analysis(Settings):
    """What a sweep has asked of its runs."""

    metric: str = "score_mean"
    margin: float | None = None
    plan: Plan | None = None
    zipped: bool = False  # its keys change together, so they are no factors
    tuned: str = ""  # how its arm was found, in a sentence


class Member(Settings):
    run: Path
    exp: str
    budget: str
    notes: str
    eval: Evaluation
    typed: dict[str, str]  # the overrides that asked for it
    # Equal for the same request under other code or another evaluation, of which the later one stands.
    request: str
    sweep: str | None  # its analysis. None for a run that was asked for alone
    is_baseline: bool


class Study(Settings):
    name: str | None  # None for runs outside any study
    baseline: str | None
    question: str
    members: list[Member]  # the latest last
    sweeps: dict[str, Analysis]
    replaced: list[Path] = []  # noqa: RUF012 (runs of older code, and a search's trials)


def read_study(folder: Path) -> Study:
    """With paths that work from here. A copy that followed the links holds the runs in their place."""
    study = _read(folder)

    def found(run: Path) -> Path:
        shared = Path(os.path.normpath(folder.resolve() / run))
        return shared if shared.exists() else folder / shared.name

    members = [member.model_copy(update={"run": found(member.run)}) for member in study.members]
    return study.model_copy(update={"members": members, "replaced": [*map(found, study.replaced)]})


def record_study(folder: Path, study: Study, *, replace: bool = False) -> None:
    """Add these members to those that the study has. A sweep's baseline and question are the new ones."""

    def relative(run: Path) -> Path:
        return Path(os.path.relpath(run.resolve(), folder.resolve()))

    with locked(folder):
        earlier = (
            _read(folder)
            if (folder / STUDY).exists()
            else study.model_copy(update={"members": [], "replaced": []})
        )
        before = {member.request: member for member in earlier.members}
        again = {member.request for member in study.members}
        members = [member for member in earlier.members if member.request not in again and not replace]
        if study.sweeps:
            members = [member.model_copy(update={"is_baseline": False}) for member in members]
        for member in study.members:
            changes: dict[str, Any] = {"run": relative(member.run)}
            if not study.sweeps and (twin := before.get(member.request)):  # it stays in its sweep
                changes |= twin.model_dump(include={"sweep", "is_baseline", "typed"})
            members.append(member.model_copy(update=changes))
        runs, in_use = {member.run for member in members}, {member.sweep for member in members}
        replaced = {
            *earlier.replaced,
            *map(relative, study.replaced),
            *(each.run for each in earlier.members),
        }
        changes = {
            "members": members,
            "baseline": study.baseline if study.sweeps else study.baseline or earlier.baseline,
            "sweeps": {
                key: each
                for key, each in (earlier.sweeps | study.sweeps).items()
                if each.plan or key in in_use
            },
            "replaced": sorted(replaced - runs),
        }
        write_json(folder / STUDY, "study", study.model_copy(update=changes).model_dump(mode="json"))
        if study.name:
            _link(folder, {member.run for member in earlier.members}, runs)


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
