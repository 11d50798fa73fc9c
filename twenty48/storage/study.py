"""study.json: the sweeps of a study, each with its arms, baseline and grid.

A run lies once in `runs/`, however many studies share it. A study's folder holds this file, and links.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.settings import Settings, checked
from twenty48.storage.files import read_json, write_json
from twenty48.storage.locks import locked
from twenty48.storage.record import RESULT, Evaluation, Input, read_result

STUDY = "study.json"
RUNS = "runs"

Choice = dict[str, str]  # `exp` and the other overrides that ask for an arm, by key


class Plan(Settings):
    """Seeds that are added in rounds."""

    seeds: list[int]
    looks: tuple[int, ...]  # how many of them each round has
    family: int  # the comparisons among which the chance of an error is shared


class Analysis(Settings):
    """How a sweep compares its arms."""

    metric: str = "score_mean"
    margin: float | None = None
    plan: Plan | None = None
    factors: list[str] | None = None  # the keys that span its grid. None: work them out from the arms
    tuned: str = ""  # how its arm was found, in a sentence
    names: dict[str, str] = {}  # noqa: RUF012 (display names, by each arm's label or words)


class ArmRecord(Settings):
    """Runs that differ only in their seeds."""

    id: str  # a digest of its settings. Empty in a study of format 1
    code: str  # a digest of the code of its runs and of their inputs
    choices: list[Choice]  # several, if they stand for the same settings
    budget: str
    notes: str
    eval: Evaluation
    inputs: dict[str, Input] | None = None  # of its first run, as this sweep came by them
    runs: dict[int, Path]  # by seed


class SweepRecord(Settings):
    arms: list[ArmRecord]
    analysis: Analysis | None = None  # None for a run that was asked for alone
    baseline: int | None = None  # its place among the arms
    baseline_name: str | None = None  # if the user named one

    @property
    def runs(self) -> set[Path]:
        return {run for arm in self.arms for run in arm.runs.values()}

    @property
    def plan(self) -> Plan | None:
        return self.analysis.plan if self.analysis else None


class Study(Settings):
    name: str | None  # None for runs outside any study
    question: str
    sweeps: list[SweepRecord]  # the latest last
    replaced: list[Path] = []  # noqa: RUF012 (runs that a later sweep has trained anew)
    trials: list[Path] = []  # noqa: RUF012 (the runs of design=tune's search)

    @property
    def runs(self) -> set[Path]:
        return {run for sweep in self.sweeps for run in sweep.runs}

    @property
    def has_begun(self) -> bool:
        return any((run / RESULT).exists() for run in self.runs)


def read_study(folder: Path) -> Study:
    """With paths that work from here. A copy that followed the links holds the runs in their place."""

    def found(run: Path) -> Path:
        shared = Path(os.path.normpath(folder.resolve() / run))
        return shared if shared.exists() or not (folder / run.name).exists() else folder.resolve() / run.name

    return _with_paths(checked(Study, read_json(folder / STUDY, "study"), origin=folder / STUDY), found)


def record_study(folder: Path, study: Study) -> None:
    """Add this study's one sweep to those that the folder has."""
    study = _with_paths(study, Path.resolve)
    (sweep,) = study.sweeps
    with locked(folder):
        earlier = read_study(folder) if (folder / STUDY).exists() else study
        kept = [_without_replaced_runs(each, sweep) for each in earlier.sweeps]
        sweeps = [*(each for each in kept if not _is_superseded(each, sweep)), sweep]
        runs = {run for each in sweeps for run in each.runs}
        trials = {*earlier.trials, *study.trials}
        replaced = {*earlier.replaced, *earlier.runs} - runs
        whole = study.updated(sweeps=sweeps, replaced=sorted(replaced), trials=sorted(trials))
        whole = _with_paths(whole, lambda run: Path(os.path.relpath(run, folder.resolve())))
        write_json(folder / STUDY, "study", whole.model_dump(mode="json"))
        if study.name:
            _link(folder, whole)


def _without_replaced_runs(earlier: SweepRecord, later: SweepRecord) -> SweepRecord:
    """After an edit, an arm's runs of the old code are left out, whichever seeds are trained again."""
    identified = [arm for arm in later.arms if arm.runs]
    by_id = {arm.id: arm for arm in identified}
    asked = {repr((arm.budget, arm.choices)) for arm in identified}
    listings = {(run.name, arm.id, arm.code, arm.eval) for arm in identified for run in arm.runs.values()}
    names = {run.name for run in later.runs}

    def stays(arm: ArmRecord, seed: int) -> bool:
        run = arm.runs[seed]
        if run.name in names:  # it may be listed with another evaluation now, or as accepted
            return (run.name, arm.id, arm.code, arm.eval) in listings
        if again := by_id.get(arm.id):
            return arm.code == again.code and seed not in again.runs
        if repr((arm.budget, arm.choices)) in asked:
            # The same words now give other settings. Finished runs stay, as an arm to compare with.
            with suppress(InputError):
                return bool(arm.id) and read_result(run).status != "failed"
            return bool(arm.id)
        return True

    arms = [
        arm.model_copy(update={"runs": {seed: run for seed, run in arm.runs.items() if stays(arm, seed)}})
        for arm in earlier.arms
    ]
    return earlier.updated(arms=arms)


def _is_superseded(earlier: SweepRecord, later: SweepRecord) -> bool:
    """Another plan stays on record, so that it cannot be changed in the light of its runs."""
    if earlier.plan not in (None, later.plan):
        return False
    if later.analysis is None and earlier.analysis is not None:
        return not earlier.runs
    return earlier.runs <= later.runs or all(
        each.analysis and each.analysis.tuned for each in (earlier, later)
    )


def _with_paths(study: Study, change: Callable[[Path], Path]) -> Study:
    values = study.model_dump()
    for arm in (arm for sweep in values["sweeps"] for arm in sweep["arms"]):
        arm["runs"] = {seed: change(run) for seed, run in arm["runs"].items()}
    for key in ("replaced", "trials"):
        values[key] = [*map(change, values[key])]
    return Study.model_validate(values)


def _link(folder: Path, study: Study) -> None:
    for run in study.replaced:
        if (link := folder / run.name).is_symlink():
            link.unlink()
    for run in study.runs:
        # It may be there already, or the file system may have no links, which only people need.
        with suppress(OSError):
            (folder / run.name).symlink_to(run, target_is_directory=True)
