"""What a sweep says of the runs that are there already."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.runs.identity import require_whole
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.storage.locks import is_locked
from twenty48.sweeps.store import name_stem


def reuse_notes(jobs: list[Job], others_planned: Collection[Path] = ()) -> Iterator[str]:
    """A finished run that is damaged is refused here."""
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
            require_whole(job.shown(), result)
            left = "it is finished" if job.status() == "finished" else "only its evaluation is new"
            yield f"Reusing {job.shown()}: {left}."
        elif result and is_locked(job.folder):
            yield f"Waiting for {job.shown()}: another process is training it."
        elif result:
            yield f"Resuming {job.shown()}" + (f": {job.note}." if job.note else ".")
        elif job.extends:
            yield f"Extending {shortened(job.extends)} into {job.shown()}: a finished run is never changed."
        elif earlier := others(job.folder.parent)[name_stem(job.values["exp"], job.values["seed"])]:
            newest = max(earlier, key=lambda path: path.stat().st_mtime).parent
            try:
                yield f"Not reusing {shortened(newest)}: {_differences(record.read_info(newest), job)}."
            except InputError as error:
                yield f"Not reusing {shortened(newest)}: {error}."


def _differences(info: record.RunInfo, job: Job) -> str:
    keys = sorted(
        key for key in info.settings | job.settings if info.settings.get(key) != job.settings.get(key)
    )
    reasons = [f"{key} was {info.settings.get(key)}, is now {job.settings.get(key)}" for key in keys[:3]]
    if keys[3:]:
        reasons.append(f"{len(keys) - 3} more settings differ")
    if info.code != job.code:
        reasons.append("the code that trained it has changed")
    return "; ".join(reasons) or "its folder has another name"
