"""A methods paragraph, written from the runs."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.reports.comparison import Comparison
from twenty48.reports.folders import Run
from twenty48.reports.text import counted, listed, plain
from twenty48.reports.verdict import ground, measure, warnings
from twenty48.storage import record

_DEEPEST_INPUT = 8


def methods(comparison: Comparison) -> str:
    if not comparison.values:
        return ""
    runs = [run for arm in comparison.scored for run in arm.finished]
    sentences = [
        _training(comparison, runs),
        *_inputs(runs),
        f"Each run gives one number, the {measure(comparison)}.",
    ]
    if comparison.metric.in_games:
        sentences.append("Evaluation used the final model, on game seeds that training never sees.")
    return plain(" ".join([*sentences, *ground(comparison), *_tests(comparison), *warnings(comparison)]))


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
        f"{counted(len(runs), 'run')} and {_time(run.result.train_seconds for run in runs)} of training."
    )


def _inputs(runs: list[Run]) -> Iterator[str]:
    """The cost of the teachers, datasets and tables that the runs read, and of those that these read."""
    sources = {source for run in runs if run.info.inputs for source in _sources(run.folder.resolve())}
    seconds = []
    for source in sources:
        with suppress(InputError):
            seconds.append(record.read_result(source).train_seconds)
    if seconds:
        cost = f"{counted(len(seconds), 'run')} and {_time(seconds)}"
        yield f"Their inputs, such as teachers and datasets, took another {cost}."
    if len(seconds) < len(sources) or (not sources and any(run.info.inputs for run in runs)):
        yield "This leaves out the cost of inputs whose runs are not here."


def _sources(folder: Path, depth: int = _DEEPEST_INPUT) -> Iterator[Path]:
    with suppress(InputError, LookupError):
        config = record.read_config(folder)
        for key in record.read_info(folder).inputs if depth else ():
            value: Any = config
            for name in key.split("."):
                value = value[int(name) if isinstance(value, list) else name]
            yield (source := (folder / str(value)).resolve())
            yield from _sources(source, depth - 1)


def _time(each: Iterable[float]) -> str:
    seconds = sum(each)
    return counted(round(seconds), "second") if seconds < 120 else counted(round(seconds / 60), "minute")


def _tests(comparison: Comparison) -> Iterator[str]:
    plan, margin = comparison.analysis.plan, comparison.analysis.margin
    if comparison.grid.is_crossed:
        terms = counted(_family(comparison, comparison.effects), "term")
        yield (
            f"The configurations form a grid over {listed(list(comparison.grid.levels))}. Main effects and "
            "two-way interactions are contrasts of the cells' means, with Welch-Satterthwaite intervals "
            f"that hold together at 95% by Bonferroni's correction over {terms}."
        )
    tested = [found for found in comparison.differences.values() if found.interval]
    if comparison.judges_arms and comparison.baseline and tested:
        by_all = comparison.rule.by_intervals or plan
        count = _family(comparison, comparison.differences) if by_all else len(tested)
        if count == 1:
            how = "Welch's 95% interval"
        elif comparison.rule.by_intervals:
            how = f"Welch's 95% intervals, with Bonferroni's correction over {count} comparisons"
        else:
            how = (
                f"Welch's two-sided test at 0.05, with Holm's correction over {count} comparisons; "
                "each 95% interval is for its own comparison"
            )
        yield f"Configurations were compared with {comparison.baseline.label} by {how}."
    if any(mean.shared for mean in comparison.means):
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


def _family(comparison: Comparison, terms: Sized) -> int:
    return max(len(terms), comparison.rule.family)
