"""Finding run folders and reading them."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import flatten
from twenty48.game.settings import Game, game_of
from twenty48.reports.code_versions import code_versions
from twenty48.reports.run import SCORE, SECONDS, STEP, WALL_SECONDS, Run
from twenty48.reports.text import counted
from twenty48.storage import record
from twenty48.storage.study import STUDY, Study, SweepRecord, read_study
from twenty48.storage.upload import read_upload


class _Files(NamedTuple):
    """What a run's folder holds."""

    folder: Path
    info: record.RunInfo
    result: record.Result
    metrics: dict[str, np.ndarray]
    url: str | None


def find_folders(roots: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The folders of the runs, and of the studies, at or below these folders, each once."""
    runs: list[Path] = []
    studies: list[Path] = []
    visited: set[Path] = set()
    for root in roots:
        if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises on over-long names)
            raise InputError(f"{root} is not a folder")
        for name, children, files in os.walk(root, followlinks=True):
            real = Path(name).resolve()
            is_run = record.RUN in files or record.RESULT in files
            children[:] = [] if is_run or real in visited else sorted(children)
            if real not in visited and (is_run or STUDY in files):
                (runs if is_run else studies).append(Path(name))
            visited.add(real)
    return runs, studies


def read_runs(roots: Sequence[Path], studies: Sequence[Study] = ()) -> tuple[list[Run], list[str]]:
    """The runs below these folders and in these studies, and a message for what could not be read."""
    faults: list[str] = []
    folders, study_folders = find_folders(roots)
    studies = list(studies)
    for folder in study_folders:
        try:
            studies.append(read_study(folder))
        except InputError as error:
            faults.append(f"Left out: {error}")
    listed = {run for study in studies for run in study.runs}
    begun = {run for run in listed if (run / record.RESULT).exists()}
    if absent := len(listed) - len(begun):
        faults.append(f"Skipped {counted(absent, 'run')} whose folders are missing.")
    read = cache(lambda folder: _read_files(folder, faults))
    found: list[tuple[_Files, dict[str, Any]]] = [
        (_as_listed(files, study, sweep, number), {"sweep": sweep, "arm_number": number})
        for study in studies
        for sweep in study.sweeps
        for number, arm in enumerate(sweep.arms)
        for folder in arm.runs.values()
        if folder in begun and (files := read(folder))
    ]
    accounted = {run.resolve() for run in [*begun, *(run for study in studies for run in study.trials)]}
    replaced = {run.resolve() for study in studies for run in study.replaced} - accounted
    accounted |= replaced
    found += [(files, {}) for each in folders if each.resolve() not in accounted and (files := read(each))]
    found += [
        (files, {"replaced": True})
        for folder in sorted(replaced)
        if (folder / record.RESULT).exists() and (files := read(folder))
    ]
    if not found:
        raise InputError(faults[0] if faults else f"no runs in {', '.join(map(str, roots))}")
    versions = code_versions([files.info for files, _ in found])
    return [_run(files, code, **place) for (files, place), code in zip(found, versions, strict=True)], faults


def _read_files(folder: Path, faults: list[str]) -> _Files | None:
    try:
        info, result = record.read_info(folder), record.read_result(folder)
    except InputError as error:
        faults.append(f"Left out: {error}")
        return None
    try:
        metrics = _columns(record.read_metrics(folder))
    except OSError, ValueError, TypeError, KeyError, AttributeError:
        faults.append(f"No curves: {folder / record.METRICS} is damaged")
        metrics = {}
    if result.evaluations:
        info = info.model_copy(update={"eval": [*result.evaluations.values()][-1].eval})
    url = None
    with suppress(InputError):
        url = upload.url if (upload := read_upload(folder)) else None
    return _Files(folder, info, result, metrics, url)


def _columns(rows: list[dict[str, float]]) -> dict[str, np.ndarray]:
    # Releases up to 0.4.0 logged only wall-clock time, as their results' `clock` says.
    rows = [{SECONDS: row.get(WALL_SECONDS, np.nan)} | row for row in rows]
    rows.sort(key=lambda row: float(row[STEP]))
    return {name: np.array([row.get(name) for row in rows], float) for name in sorted(set().union(*rows))}


def _as_listed(files: _Files, study: Study, sweep: SweepRecord, number: int) -> _Files:
    """The run under the study's names, and with the evaluation that the study asked for."""
    arm, result = sweep.arms[number], files.result
    names = {
        "exp": arm.choices[0]["exp"],
        "notes": arm.notes,
        "eval": arm.eval,
        "inputs": files.info.inputs if arm.inputs is None else arm.inputs,
        "study": study.name,
        "baseline": sweep.baseline_name,
        "question": study.question,
    }
    changes: dict[str, Any] = {"budget": arm.budget}
    if scores := result.evaluations.get(arm.eval.name):
        changes |= {"score_mean": scores.summary[SCORE], "evaluation": scores.summary}
    elif result.evaluations:
        changes |= {
            "score_mean": None,
            "evaluation": {},
            "status": "failed" if result.error else "interrupted",
        }
    return files._replace(info=files.info.model_copy(update=names), result=result.model_copy(update=changes))


def _run(
    files: _Files, code: str, sweep: SweepRecord | None = None, arm_number: int = 0, replaced: bool = False
) -> Run:
    """`code` names its version of the code, among the runs that are read with it."""
    folder, info, result, metrics, url = files
    settings = record.with_recipes(info.settings, info.inputs) | info.eval.settings | {"code": code}
    logged_steps = int(metrics[STEP][-1]) if metrics else 0  # they are ahead of the result while a run trains
    seconds = {SECONDS: result.cpu_seconds, WALL_SECONDS: result.train_seconds}
    return Run(
        exp=info.exp,
        seed=info.seed,
        choices=sweep.arms[arm_number].choices if sweep else [{"exp": info.exp}],
        status=result.status,
        steps=result.steps if result.status == "finished" else logged_steps,
        evaluation={} if result.score_mean is None else {SCORE: result.score_mean} | result.evaluation,
        summary=seconds | flatten({"final": result.summary}, "/"),
        metrics=metrics,
        clock=result.clock,
        game=scored_game(settings),
        trained_on=game_of(settings),
        folder=folder,
        info=info,
        scores=result.evaluations.get(info.eval.name),
        settings=settings,
        budget=result.budget,
        weights=result.weights,
        parameters=result.parameters,
        error=result.error,
        url=url,
        sweep=sweep,
        arm_number=arm_number,
        replaced=replaced,
    )


def scored_game(settings: dict[str, Any]) -> Game:
    """The run's own game, with the changes of `eval.game`."""
    changes = {key.removeprefix("eval."): value for key, value in settings.items() if key.startswith("eval.")}
    return game_of(settings | changes)
