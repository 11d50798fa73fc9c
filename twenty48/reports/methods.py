"""A methods paragraph, written from the runs."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.reports.comparison import Comparison
from twenty48.reports.folders import Run
from twenty48.reports.text import counted, listed, plain
from twenty48.reports.verdict import verdict
from twenty48.storage import record


def methods(comparison: Comparison) -> str:
    if not comparison.values:
        return ""
    runs, said = [run for arm in comparison.scored for run in arm.finished], verdict(comparison)
    sentences = [_training(comparison, runs), *_inputs(runs), "Each run gives one number.", said.basis]
    if comparison.metric.in_games:
        sentences.append("Evaluation used the final model, on game seeds that training never sees.")
    return plain(" ".join([*sentences, *_tests(comparison), *said.warnings]))


def _training(comparison: Comparison, runs: list[Run]) -> str:
    starts = [start for run in runs for start in run.info.starts]
    versions = {
        name: listed(sorted({start.versions[name] for start in starts if name in start.versions}))
        for name in ("twenty48", "torch", "stable-baselines3")
    }
    software = ", ".join(f"{name} {version}" for name, version in versions.items() if version) or "twenty48"
    devices = {start.hardware.get("device", "cpu") for start in starts} - {"cpu"}
    machines = listed(sorted(map(str, {start.hardware.get("cpu", "a CPU") for start in starts} | devices)))
    counts = [len(values) for values in comparison.values.values()]
    seeds = counted(counts[0], "seed") if len({*counts}) == 1 else f"{min(counts)} to {max(counts)} seeds"
    return (
        f"We trained {counted(len(counts), 'configuration')} on {seeds} each with {software}, on {machines}: "
        f"{_cost([run.result.train_seconds for run in runs])} of training."
    )


def _inputs(runs: list[Run]) -> Iterator[str]:
    """The cost of the teachers, datasets and tables that the runs read, and of those that these read."""
    waiting = [(run.folder, key) for run in runs for key in run.info.inputs]
    seconds: dict[Path, float] = {}
    is_whole = True
    while waiting:
        try:
            if (source := _source(*waiting.pop())) not in seconds:
                seconds[source] = record.read_result(source).train_seconds
                waiting += [(source, key) for key in record.read_info(source).inputs]
        except (InputError, LookupError):
            is_whole = False
    if seconds:
        yield f"Their inputs, such as teachers and datasets, took another {_cost(seconds.values())}."
    if not is_whole:
        yield "This leaves out the cost of inputs whose runs are not here."


def _source(folder: Path, key: str) -> Path:
    value: Any = record.read_config(folder)
    for name in key.split("."):
        value = value[int(name) if isinstance(value, list) else name]
    return (folder / str(value)).resolve()


def _cost(seconds: Collection[float]) -> str:
    total = sum(seconds)
    time = counted(round(total), "second") if total < 120 else counted(round(total / 60), "minute")
    return f"{counted(len(seconds), 'run')} and {time}"


def how_compared(comparison: Comparison) -> str:
    """The test of the arms against the baseline. Empty if none had the seeds for it."""
    found, rule = comparison.differences.values(), comparison.rule
    if not (tested := [each for each in found if each.interval]):
        return ""
    count = max(len(found), rule.family) if rule.by_intervals or rule.looks else len(tested)
    if count == 1:
        how = "Welch's 95% interval"
    elif rule.by_intervals:
        how = f"Welch's 95% intervals, with Bonferroni's correction over {count} comparisons"
    else:
        how = (
            f"Welch's two-sided test at 0.05, with Holm's correction over {count} comparisons; "
            "each 95% interval is for its own comparison"
        )
    return f"Configurations were compared with {tested[0].against} by {how}."


def _tests(comparison: Comparison) -> Iterator[str]:
    plan, margin = comparison.plan, comparison.margin
    if comparison.grid.is_crossed:
        terms = counted(max(len(comparison.effects), comparison.rule.family), "term")
        yield (
            f"The configurations form a grid over {listed(list(comparison.grid.levels))}. Main effects and "
            "two-way interactions are contrasts of the cells' means, with Welch-Satterthwaite intervals "
            f"that hold together at 95% by Bonferroni's correction over {terms}."
        )
    yield how_compared(comparison)
    if any(mean.shared for mean in comparison.means.values()):
        yield "All seeds played the same games, so their covariance over games was added to the variance."
    if plan and plan.looks[1:]:
        yield (
            f"Seeds were added until a verdict on {comparison.recorded.metric}, under a group-sequential "
            f"plan fixed beforehand, with looks at {', '.join(map(str, plan.looks))} seeds and Lan-DeMets "
            "spending of three quarters of the level, in proportion to the seeds."
        )
    if margin:
        reference = "the grid's mean" if comparison.grid.is_crossed else "the baseline's value"
        yield f"A difference is equivalent if its interval lies within {100 * margin:g}% of {reference}."
