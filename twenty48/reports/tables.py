"""The report's tables, as plain text that the terminal, Markdown and HTML each lay out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from twenty48.core.settings import flatten
from twenty48.evaluation.scores import REPORTED_TILES
from twenty48.reports.arms import Arm, varying_keys
from twenty48.reports.comparison import Comparison
from twenty48.reports.folders import Run
from twenty48.reports.metrics import FINAL_METRICS
from twenty48.reports.published import published_for
from twenty48.reports.text import MISSING, counted, number, plain, significant, span
from twenty48.statistics import robust
from twenty48.statistics.verdicts import Judgement

_MOST_ARMS_ACROSS = 8


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    numeric: range = range(0)  # the columns to align on the right
    details: int = 0  # the last columns, which a paper can do without


def all_tables(comparison: Comparison) -> dict[str, Table]:
    """The tables that have anything to show, in reading order."""
    arms = comparison.arms
    scored = [arm for arm in arms if arm.scores]
    tables = {
        "effects": _effects(comparison),
        "scores": _scores(comparison),
        "robust": _robust(comparison),
        "unfinished": _unfinished(arms),
        "diagnosis": _diagnosis(arms),
        "settings": _settings(arms),
        "training": _training(scored),
        "published": _published(scored),
        "tiles": _tiles(scored),
        "students": _students(scored),
        "notes": _notes(arms),
    }
    return {name: _tidied(table) for name, table in tables.items() if table.rows}


def _tidied(table: Table) -> Table:
    """Without control characters, and without columns of numbers that are all missing."""
    empty = [i for i in table.numeric if all(row[i] == MISSING for row in table.rows)]
    header, *rows = (
        [plain(cell) for i, cell in enumerate(row) if i not in empty] for row in [table.header, *table.rows]
    )
    return table._replace(header=header, rows=rows, numeric=table.numeric[: len(table.numeric) - len(empty)])


def _judged(found: Judgement, spec: str) -> list[str]:
    p = "<0.001" if found.p is not None and found.p < 0.001 else number(found.p, ".3f")
    return [found.verdict, format(found.value, f"+{spec}"), span(found.interval, f"+{spec}"), p]


def _effects(comparison: Comparison) -> Table:
    grid = comparison.grid
    rows = [
        [grid.name(effect), *_judged(found, comparison.format), grid.reference(effect)]
        for effect, found in (comparison.effects if grid.is_crossed else {}).items()
    ]
    return Table(
        f"Effects on the {comparison.metric.title}",
        ["Term", "Verdict", "Effect", "95% interval", "p", "Against"],
        rows,
        "A main effect is a level less its factor's first, averaged "
        "over the other factors. An interaction is how "
        "much one such effect changes with the other level. Intervals "
        "and p-values are corrected for all terms.",
        range(2, 5),
        details=1,
    )


def _scores(comparison: Comparison) -> Table:
    spec, rows = comparison.format, []
    judged = comparison.judges_arms and bool(comparison.differences)
    for arm, values in comparison.values.items():
        mean, found = comparison.estimate(arm), comparison.differences.get(arm) if judged else None
        against = _judged(found, spec) if found else ["baseline", *[MISSING] * 3]
        seeds = "; ".join(f"{seed}: {value:{spec}}" for seed, value in values.items())
        rows.append(
            [
                arm.label,
                *against * judged,
                f"{mean.value:{spec}}",
                span(mean.interval(), spec),
                str(len(values)),
                seeds,
            ]
        )
    correction = (
        "Differences have Welch's intervals, corrected for all arms "
        "and looks, and the verdict is read from them."
        if comparison.rule.by_intervals
        else "Differences have Welch's intervals. The verdict rests on the p-value, after Holm's correction."
    )
    if comparison.analysis.plan:
        correction += " A difference rests on the seeds that both arms had at its verdict, and a mean on all."
    header = [
        "Arm",
        *["Verdict", "Difference", "95% interval", "p"] * judged,
        "Mean",
        "95% interval",
        "Seeds",
        "Seed: value",
    ]
    return Table(
        f"The {comparison.metric.title} of each arm",
        header,
        rows,
        (
            f"Each training seed gives one number. Means have Student's t intervals. {correction * judged}"
        ).strip(),
        range(1 + judged, len(header) - 1),
        details=1,
    )


def _robust(comparison: Comparison) -> Table:
    enough = {
        arm: [*each.values()] for arm, each in comparison.values.items() if len(each) >= robust.FEWEST_SEEDS
    }
    base = enough.get(comparison.baseline) if comparison.baseline else None
    rows = [
        [
            arm.label,
            format(robust.interquartile_mean(values), comparison.format),
            f"{robust.probability_of_improvement(values, base):.0%}"
            if base and values is not base
            else MISSING,
        ]
        for arm, values in enough.items()
    ]
    caption = (
        f"For arms with at least {robust.FEWEST_SEEDS} seeds: the "
        "mean of their middle half, and the chance that "
        "one of them is above one of the baseline's."
    )
    return Table(
        "Robust summaries",
        ["Arm", "Interquartile mean", "Probability of improvement"],
        rows,
        caption,
        range(1, 3),
    )


def _unfinished(arms: list[Arm]) -> Table:
    rows = [
        [arm.label, str(run.info.seed), number(run.steps), run.result.status, _cause(run), run.folder.name]
        for arm in arms
        for run in arm.runs
        if run.score is None
    ]
    header = ["Arm", "Seed", "Steps", "Status", "Cause", "Folder"]
    return Table("Failed and unfinished runs", header, rows, "They count in no mean.", range(1, 3))


def _cause(run: Run) -> str:
    return (run.result.error or "").strip().rpartition("\n")[2][:300] or MISSING


def _diagnosis(arms: list[Arm]) -> Table:
    rows = []
    for arm in arms:
        for name in dict.fromkeys(finding.name for run in arm.runs for finding in run.findings):
            hits = {run.info.seed: found for run in arm.runs for found in run.findings if found.name == name}
            seed, first = next(iter(hits.items()))
            seeds = f"{len(hits)} of {counted(len(arm.runs), 'seed')}"
            rows.append([arm.label, name, seeds, f"Seed {seed}: {first.evidence}", first.advice])
    return Table("Diagnosis", ["Arm", "Fault", "In", "Evidence", "Advice"], rows)


def _settings(arms: list[Arm]) -> Table:
    # That one learner lacks another's keys is no news.
    learners = [arm.settings.get("learner._target_") for arm in arms]
    kin = [
        [arm for arm in arms if arm.settings.get("learner._target_") == learner] for learner in set(learners)
    ]
    within = {key for group in kin for key in varying_keys(group)}
    keys = [key for key in varying_keys(arms) if key in within or all(key in arm.settings for arm in arms)]
    columns = [[arm.label, *(arm.shown(key) or MISSING for key in keys)] for arm in arms if keys]
    if _MOST_ARMS_ACROSS < len(arms) > len(keys):
        header, rows = ["Arm", *keys], columns
    else:
        header, *rows = map(list, zip(["Setting", *keys], *columns, strict=True))
    caption = "The code is a digest of the source that an arm uses, reward terms included." * ("code" in keys)
    return Table("Settings in which the arms differ", header, rows, caption)


def _final(arm: Arm) -> list[float | None]:
    def last(metric: str) -> float | None:
        return arm.mean(lambda run: run.last(metric))

    return [last(metric) for metric in FINAL_METRICS.values()]


def _final_cells(score: float | None, loss: float | None, variance: float | None) -> list[str]:
    return [number(score), significant(loss), number(variance, "z.2f")]


def _training(arms: list[Arm]) -> Table:
    rows = [
        [
            arm.label,
            number(arm.mean(lambda run: run.steps)),
            significant(arm.mean(lambda run: run.result.train_seconds)),
            *_final_cells(*_final(arm)),
        ]
        for arm in arms
    ]
    return Table(
        "At the end of training",
        ["Arm", "Steps", "Seconds", "Training score", "Value loss", "Explained variance"],
        rows,
        "Means over seeds of the last values logged. Value losses are in each arm's own reward units.",
        range(1, 6),
    )


def _published(arms: list[Arm]) -> Table:
    rows = []
    for arm in arms:
        if theirs := published_for(arm):
            ours = [*_final_cells(*_final(arm)), number(arm.mean(lambda run: run.score))]
            cells = _final_cells(theirs.training_score, theirs.value_loss, theirs.explained_variance)
            source = f"published ({theirs.remark})" if theirs.remark else "published"
            rows += [[arm.label, "here", *ours], ["", source, *cells, number(theirs.greedy_score)]]
    return Table(
        "Beside the published figures",
        ["Arm", "Source", "Training score", "Value loss", "Explained variance", "Greedy score"],
        rows,
        "Matched by name, budget and steps. Each published figure comes from one seed.",
        range(2, 6),
    )


def tile_rates(arms: list[Arm]) -> dict[int, list[float | None]]:
    """Each arm's rate of each tile that any arm reached."""

    def rates(tile: int) -> list[float | None]:
        return [arm.mean(lambda run: run.result.evaluation.get(f"tile_{tile}")) for arm in arms]

    return {tile: column for tile in REPORTED_TILES if any(column := rates(tile))}


def _tiles(arms: list[Arm]) -> Table:
    rates = tile_rates(arms)
    rows = [
        [arm.label, *(number(c[i], ".1%") for c in rates.values())] for i, arm in enumerate(arms) if rates
    ]
    caption = "The share of evaluation games that reached each tile."
    return Table("Tile rates", ["Arm", *map(str, rates)], rows, caption, range(1, len(rates) + 1))


def _students(arms: list[Arm]) -> Table:
    columns = {"Parameters": ("parameters", ",.0f"), "ms a move": ("latency_ms", ".3f")}
    for boards, name in (("heldout", "Held-out"), ("own", "Own")):
        columns[f"{name} agreement"] = (f"{boards}/agreement", ".1%")
        columns[f"{name} confidence"] = (f"{boards}/confidence", ".3f")
        columns[f"{name} ECE"] = (f"{boards}/ece", ".3f")
    rows = [
        [arm.label, *(number(arm.mean(_summarised(key)), spec) for key, spec in columns.values())]
        for arm in arms
        if arm.mean(_summarised("heldout/agreement")) is not None
    ]
    caption = "Against the teacher's moves, on its held-out games and on boards that the student reaches."
    return Table("Students", ["Arm", *columns], rows, caption, range(1, len(columns) + 1))


def _summarised(key: str) -> Callable[[Run], Any]:
    return lambda run: flatten(run.result.summary, "/").get(key)


def _notes(arms: list[Arm]) -> Table:
    notes = dict.fromkeys((arm.label, run.info.notes) for arm in arms for run in arm.runs if run.info.notes)
    return Table("Notes", ["Arm", "Note"], [list(pair) for pair in notes])
