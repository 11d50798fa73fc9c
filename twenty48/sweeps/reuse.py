"""What a sweep does with the runs that are there already, and what it says of them."""

from twenty48.runs.folder import RunFolder
from twenty48.runs.identity import require_whole
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.storage.locks import is_locked, locked
from twenty48.sweeps.earlier import EXTENDED, EarlierRun, newest_acceptable


def take_earlier_run(job: Job, earlier: list[EarlierRun]) -> str | None:
    """Check a finished run, record it if the user accepts it, and say what will happen to the job."""
    if result := job.result():
        if result.status == "finished":
            return _take_finished(job, result)
        if is_locked(job.folder):
            return f"Waiting for {job.shown()}: another process is training it."
        return f"Resuming {job.shown()}" + (f": {job.note}." if job.note else ".")
    if job.extends and EXTENDED in job.settings:
        return f"Extending {shortened(job.extends)} into {job.shown()}: a finished run is never changed."
    if job.extends:
        return f"Reusing the weights of {shortened(job.extends)}: {job.note}."
    return _why_not_reused(earlier, job)


def _take_finished(job: Job, result: record.Result) -> str:
    require_whole(job.shown(), result)
    if job.accepts:
        with locked(job.folder):
            RunFolder(job).accept()
        return f"Accepting {job.shown()}, though other code trained it."
    left = "it is finished" if job.status() == "finished" else "only its evaluation is new"
    return f"Reusing {job.shown()}: {left}."


def _why_not_reused(runs: list[EarlierRun], job: Job) -> str | None:
    if run := newest_acceptable(runs, job.settings, job.snapshot):
        advice = "To keep the run all the same, add accept_old_code=true."
        return f"Not reusing {shortened(run.folder)}: {_differences(run, job)}. {advice}"
    if namesakes := [run for run in runs if run.info.exp == job.values["exp"]]:
        run = max(namesakes, key=lambda run: (run.info.settings == job.settings, run.last_started))
        return f"Not reusing {shortened(run.folder)}: {_differences(run, job)}."
    return None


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
    return "; ".join(reasons) or "it is a copy of the same run"
