"""The runs that an `output_dir` holds already, and what a command says of them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from twenty48.core.errors import InputError
from twenty48.core.trust import require_trust
from twenty48.learners.base import checked_config
from twenty48.reports.text import counted, setting_text
from twenty48.runs.identity import require_whole
from twenty48.runs.job import Job, shortened
from twenty48.runs.keys import settings_in_use
from twenty48.storage import record
from twenty48.storage.locks import is_locked
from twenty48.storage.study import RUNS, STUDY

EXTENDED = "extended_from"  # a setting of extended runs alone: their earlier lengths

Action = Literal["train", "resume", "extend", "wait for", "evaluate", "accept", "reuse"]


@dataclass(frozen=True)
class EarlierRun:
    folder: Path
    info: record.RunInfo

    @property
    def is_finished(self) -> bool:
        with suppress(InputError):
            return record.read_result(self.folder).status == "finished"
        return False

    @property
    def last_started(self) -> str:
        return max((start.time for start in self.info.starts), default="")

    @cached_property
    def present_settings(self) -> dict[str, Any]:
        """Its settings as the present code would list them, which may have new keys with defaults."""
        stored = self.info.settings
        try:
            require_trust(values := record.read_config(self.folder), self.folder)
            config = checked_config(values | {"output_dir": self.folder.parent})
        except InputError:  # it has parts or options that this command cannot have
            return stored
        kept = {key: value for key, value in stored.items() if key in (*self.info.inputs, EXTENDED)}
        return settings_in_use(config, {}) | kept

    def is_same(self, settings: dict[str, Any], snapshot: record.Snapshot) -> bool:
        info = self.info
        is_equal = info.settings == settings and info.code == snapshot.code
        return is_equal and not info.snapshot.answered_otherwise(snapshot)


def newest_acceptable(
    runs: list[EarlierRun], settings: dict[str, Any], snapshot: record.Snapshot
) -> EarlierRun | None:
    """Of the finished runs whose source alone differs. A part that answers differently has changed."""
    found = [
        run
        for run in runs
        if run.info.code != snapshot.code
        and run.info.settings.get("learner._target_") == settings["learner._target_"]  # spares imports
        and not run.info.snapshot.answered_otherwise(snapshot)
        and run.is_finished
        and run.present_settings == settings
    ]
    return max(found, key=lambda run: run.last_started, default=None)


def earlier_runs(output_dir: Path, seed: int | None = None) -> list[EarlierRun]:
    """They lie in runs/, or in the folder of a study that was copied with its links followed."""
    pattern, runs = f"*-seed{'*' if seed is None else seed}-*", []
    studies = [path.parent for path in output_dir.glob(f"*/{STUDY}") if path.parent.name != RUNS]
    copies = [folder for study in studies for folder in study.glob(pattern) if not folder.is_symlink()]
    for folder in [*sorted((output_dir / RUNS).glob(pattern)), *sorted(copies)]:
        with suppress(InputError):  # it has not begun, or is damaged
            runs.append(EarlierRun(folder, record.read_info(folder)))
    return [run for run in runs if seed in (None, run.info.seed)]


def next_action(job: Job, earlier: list[EarlierRun]) -> tuple[Action, str]:
    """What a command will do with the job, and a sentence on it, if there is more to say than `train`."""
    if (result := job.result()) and result.status == "finished":
        require_whole(job.shown(), result)
        if job.accepts:
            return "accept", f"Accepting {job.shown()}, though other code trained it."
        if job.status() == "finished":
            return "reuse", f"Reusing {job.shown()}: it is finished."
        return "evaluate", f"Reusing {job.shown()}: only its evaluation is new."
    if result and is_locked(job.folder):
        return "wait for", f"Waiting for {job.shown()}: another process is training it."
    if result:
        return "resume", f"Resuming {job.shown()}" + (f": {job.note}." if job.note else ".")
    if job.extends and EXTENDED in job.settings:
        folders = f"{shortened(job.extends)} into {job.shown()}"
        return "extend", f"Extending {folders}: a finished run is never changed."
    if job.extends:
        return "evaluate", f"Reusing the weights of {shortened(job.extends)}: {job.note}."
    return "train", _why_not_reused(earlier, job)


def _why_not_reused(runs: list[EarlierRun], job: Job) -> str:
    if run := newest_acceptable(runs, job.settings, job.snapshot):
        advice = "To keep the run all the same, add accept_old_code=true."
        return f"Not reusing {shortened(run.folder)}: {_differences(run, job)}. {advice}"
    if namesakes := [run for run in runs if run.info.exp == job.values["exp"]]:
        run = max(namesakes, key=lambda run: (run.info.settings == job.settings, run.last_started))
        return f"Not reusing {shortened(run.folder)}: {_differences(run, job)}."
    return ""


def _differences(run: EarlierRun, job: Job) -> str:
    settings, snapshot = run.present_settings, run.info.snapshot
    keys = sorted(key for key in settings | job.settings if settings.get(key) != job.settings.get(key))
    was, now = ({key: setting_text(each.get(key)) for key in keys} for each in (settings, job.settings))
    reasons = [f"{key} was {was[key]}, is now {now[key]}" for key in keys[:3]]
    if keys[3:]:
        reasons.append(f"and {counted(len(keys) - 3, 'more setting')}")
    reasons += [f"{name} answers differently now" for name in snapshot.answered_otherwise(job.snapshot)]
    if edited := snapshot.edited(job.snapshot):
        more = f" and {len(edited) - 3} more" if edited[3:] else ""
        reasons.append(f"the code that trained it has changed, in {', '.join(edited[:3])}{more}")
    elif run.info.code != job.code and not keys:
        reasons.append("the code that trained it has changed")
    return "; ".join(reasons) or "it is a copy of the same run"
