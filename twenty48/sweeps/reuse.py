"""Which planned runs still need work, and why."""

from collections.abc import Iterator
from pathlib import Path

from twenty48 import record
from twenty48.errors import InputError
from twenty48.runs.folder import is_busy
from twenty48.runs.job import Job
from twenty48.sweeps.plan import Planned, name_stem


def unfinished(planned: list[Planned]) -> list[Planned]:
    """The runs that are not finished, and the shared runs that they still wait for."""
    found: dict[Path, Planned] = {}
    for entry in planned:
        if entry.job.status() != "finished":
            found |= {need.job.folder: need for need in [*unfinished(entry.needs), entry]}
    return list(found.values())


def reuse_notes(planned: list[Planned]) -> Iterator[str]:
    needs = [need for entry in unfinished(planned) for need in entry.needs]
    jobs = {entry.job.folder: entry.job for entry in [*needs, *planned]}
    for job in jobs.values():
        status = job.status()
        if status == "finished":
            _require_product(job)
            yield f"Reusing {job.folder}: it is finished."
        elif status and is_busy(job.folder):
            yield f"Waiting for {job.folder}: another process is training it."
        elif status:
            yield f"Resuming {job.folder}" + (f": {job.note}." if job.note else ".")
        elif job.extends:
            yield f"Extending {job.extends} into {job.folder}: a finished run is never changed."
        else:
            stem = name_stem(job.values["exp"], job.values["seed"])
            earlier = [
                path for path in job.folder.parent.glob(f"{stem}-*/{record.RUN}") if path.parent not in jobs
            ]
            if earlier:
                newest = max(earlier, key=lambda path: path.stat().st_mtime).parent
                try:
                    yield f"Not reusing {newest}: {_differences(record.read_info(newest), job)}."
                except InputError as error:
                    yield f"Not reusing {newest}: {error}."


def _require_product(job: Job) -> None:
    product = job.folder / (record.DATASET if job.values["learner"] == "labels" else record.MODEL)
    if not product.exists():
        raise InputError(
            f"{product} is missing from a finished run: restore it, or delete the folder to train anew"
        )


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
