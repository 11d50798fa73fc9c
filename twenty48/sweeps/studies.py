"""A sweep's requests as the members of their studies."""

from collections import defaultdict
from pathlib import Path

from twenty48.runs.identity import OPERATIONAL, digest
from twenty48.runs.job import Job
from twenty48.storage.study import Member, Study
from twenty48.sweeps.plan import Request
from twenty48.sweeps.store import RUNS, file_name

_NO_FACTOR = (*OPERATIONAL, "exp", "seed", "study", "baseline", "trusted", "hydra")


def study_folder(request: Request) -> Path:
    config = request.config
    return config.output_dir / (file_name(config.study.name) if config.study else RUNS)


def factors(request: Request) -> dict[str, str]:
    """Those of its overrides that can tell one arm from another."""
    return {
        key: value
        for key, value in request.typed.items()
        if key.partition(".")[0].partition("/")[0] not in _NO_FACTOR
    }


def studies(requests: list[Request], jobs: dict[Request, Job]) -> dict[Path, Study]:
    """By folder, with the requests that have a job so far."""
    by_folder = defaultdict(list)
    for request in filter(jobs.__contains__, requests):
        by_folder[study_folder(request)].append(request)
    found = {}
    for folder, asked in by_folder.items():
        study = asked[0].config.study
        found[folder] = Study(
            name=study.name if study else None,
            baseline=asked[0].baseline or (study.baseline if study else None),
            question=study.question if study else "",
            members=[_member(request, jobs[request]) for request in asked],
        )
    return found


def _member(request: Request, job: Job) -> Member:
    config = request.config
    return Member(
        run=job.folder,
        exp=config.exp,
        budget=config.budget,
        notes=config.notes,
        eval=config.eval,
        typed=factors(request),
        request=digest(config.exp, config.seed, job.settings),
    )
