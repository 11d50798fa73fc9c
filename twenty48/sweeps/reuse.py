"""What a sweep does with the runs that are there already, and what it says of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.trust import trusting
from twenty48.runs.folder import RunFolder
from twenty48.runs.identity import require_whole
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.storage.locks import is_locked, locked
from twenty48.sweeps.earlier import EarlierRun
from twenty48.sweeps.resume import EXTENDED
from twenty48.sweeps.store import name_stem


def take_earlier_runs(jobs: list[Job], others_planned: Collection[Path] = ()) -> Iterator[str]:
    """Check the finished runs, record those that the user accepts, and give a line for each."""
    planned = {*others_planned, *(job.folder for job in jobs)}

    @cache
    def others(parent: Path) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in parent.glob(f"*/{record.RUN}"):
            if path.parent not in planned:
                found[path.parent.name.rpartition("-")[0]].append(path)
        return found

    for job in jobs:
        result = job.result()
        if result and result.status == "finished":
            yield _take_finished(job, result)
        elif result and is_locked(job.folder):
            yield f"Waiting for {job.shown()}: another process is training it."
        elif result:
            yield f"Resuming {job.shown()}" + (f": {job.note}." if job.note else ".")
        elif job.extends and EXTENDED in job.settings:
            yield f"Extending {shortened(job.extends)} into {job.shown()}: a finished run is never changed."
        elif job.extends:
            yield f"Reusing the weights of {shortened(job.extends)}: {job.note}."
        elif earlier := others(job.folder.parent)[name_stem(job.values["exp"], job.values["seed"])]:
            newest = max(earlier, key=lambda path: path.stat().st_mtime).parent
            try:
                with trusting(job.trusted):
                    reasons = _differences(EarlierRun(newest, record.read_info(newest)), job)
            except InputError as error:
                reasons = str(error)
            yield f"Not reusing {shortened(newest)}: {reasons}."


def _take_finished(job: Job, result: record.Result) -> str:
    with trusting(job.trusted):
        require_whole(job.shown(), result)
    if job.accepts:
        with locked(job.folder):
            RunFolder(job).accept()
        return f"Accepting {job.shown()}, though other code trained it."
    left = "it is finished" if job.status() == "finished" else "only its evaluation is new"
    return f"Reusing {job.shown()}: {left}."


def _differences(run: EarlierRun, job: Job) -> str:
    settings, snapshot = run.present_settings(), run.info.snapshot
    keys = sorted(key for key in settings | job.settings if settings.get(key) != job.settings.get(key))
    reasons = [f"{key} was {settings.get(key)}, is now {job.settings.get(key)}" for key in keys[:3]]
    if keys[3:]:
        reasons.append(f"{len(keys) - 3} more settings differ")
    reasons += [f"{name} answers differently now" for name in snapshot.answered_otherwise(job.snapshot)]
    if edited := snapshot.edited(job.snapshot):
        more = f" and {len(edited) - 3} more" if edited[3:] else ""
        reasons.append(f"the code that trained it has changed, in {', '.join(edited[:3])}{more}")
    elif run.info.code != job.code and not keys:
        reasons.append("the code that trained it has changed")
    if run.is_acceptable(job.settings, job.snapshot):
        return f"{reasons[0]}. To keep the run all the same, add accept_old_code=true"
    return "; ".join(reasons) or "its folder has another name"
