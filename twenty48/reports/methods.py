"""A methods paragraph, written from the runs."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.reports.across_games import AcrossGames
from twenty48.reports.comparison import Comparison
from twenty48.reports.run import SECONDS, Run
from twenty48.reports.text import counted, listed, plain
from twenty48.reports.verdict import for_each_game, verdict
from twenty48.storage import record

_WITHIN_GAMES = "Configurations were compared only within each game, with a correction over all games."
_ACROSS_GAMES = (
    "To summarise across games, each run's value was divided by the baseline's mean in its game, and we "
    "took the interquartile mean, with equal weight for each game. Its difference from the baseline's has a "
    "95% t interval, by the jackknife over seeds, with no correction."
)


def methods(*comparisons: Comparison) -> str:
    if not (scored := [each for each in comparisons if each.values]):
        return ""
    said = verdict(*comparisons)
    arms = [arm for each in scored for arm in each.scored if arm.settings]
    # One run may have been scored on several games.
    trained = [*{frozenset(run.folder for run in arm.finished): arm.finished for arm in arms}.values()]
    runs = [*{run.folder: run for seeds in trained for run in seeds}.values()]
    sentences = [_training(trained, runs), *_inputs(runs)] if runs else []
    sentences += ["Each run gives one number.", said.basis]
    if runs and scored[0].metric.in_games:
        sentences.append("Our evaluation used the final model, on game seeds that training never sees.")
    sentences += [*for_each_game(scored, _tests), _WITHIN_GAMES if scored[1:] else ""]
    if scored[1:] and not AcrossGames(comparisons).obstacle:
        sentences.append(_ACROSS_GAMES)
    return plain(" ".join([*sentences, *said.warnings]))


def _training(arms: list[list[Run]], runs: list[Run]) -> str:
    starts = [start for run in runs for start in run.starts]
    versions = {
        name: listed(sorted({start.versions[name] for start in starts if name in start.versions}))
        for name in ("twenty48", "torch", "stable-baselines3")
    }
    software = ", ".join(f"{name} {version}" for name, version in versions.items() if version) or "twenty48"
    devices = {start.hardware.get("device", "cpu") for start in starts} - {"cpu"}
    machines = listed(sorted(map(str, {start.hardware.get("cpu", "a CPU") for start in starts} | devices)))
    clock = " or ".join(sorted({"CPU" if run.clock == "cpu" else "wall-clock" for run in runs}))
    counts = [*map(len, arms)]
    seeds = counted(counts[0], "seed") if len({*counts}) == 1 else f"{min(counts)} to {max(counts)} seeds"
    return (
        f"We trained {counted(len(counts), 'configuration')} on {seeds} each with {software}, on {machines}: "
        f"{_cost([run.summary[SECONDS] for run in runs])} of training, in {clock} time."
    )


def _inputs(runs: list[Run]) -> Iterator[str]:
    """The cost of the teachers, datasets and tables that the runs read, and of those that these read."""
    waiting = [(run.folder, key) for run in runs if run.folder and run.info for key in run.info.inputs]
    seconds: dict[Path, float] = {}
    is_whole = True
    while waiting:
        try:
            if (source := _source(*waiting.pop())) not in seconds:
                seconds[source] = record.read_result(source).cpu_seconds
                waiting += [(source, key) for key in record.read_info(source).inputs]
        except InputError, LookupError:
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
    count = max(rule.elsewhere + len(found if rule.by_intervals or rule.looks else tested), rule.family)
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
        terms = counted(max(len(comparison.effects) + comparison.elsewhere, comparison.rule.family), "term")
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
