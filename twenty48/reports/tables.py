"""The report's tables, as plain text that the terminal, Markdown and HTML each lay out."""

from collections.abc import Iterable
from typing import NamedTuple

from twenty48.evaluation.scores import REPORTED_TILES
from twenty48.learners.report_spec import MetricSpec
from twenty48.reports.arms import Arm, varying_keys
from twenty48.reports.comparison import Comparison
from twenty48.reports.declared import grouped_by_spec, training_columns, unused_name
from twenty48.reports.diagnosis import Finding, diagnose
from twenty48.reports.folders import Run
from twenty48.reports.metrics import SCORE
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
    declared: bool = False  # it shows a learner's own metrics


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
        "notes": _notes(arms),
    }
    for spec, group in grouped_by_spec(scored):
        for name, section in spec.tables.items():
            metrics = [spec.metrics[each] for each in section.metrics]
            header = ["Arm", *(metric.title for metric in metrics)]
            rows = [[arm.label, *_final_values(arm, metrics)] for arm in group]
            tables[unused_name(name, tables)] = Table(
                plain(section.title),
                header,
                rows,
                plain(section.caption),
                range(1, len(header)),
                declared=True,
            )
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
    header = ["Term", "Verdict", "Effect", "95% interval", "p", "Against"]
    caption = (
        "A main effect is a level less its factor's first, averaged over the other factors. "
        "An interaction is how much one such effect changes with the other level. "
        "Intervals and p-values are corrected for all terms."
    )
    return Table(f"Effects on the {comparison.metric.title}", header, rows, caption, range(2, 5), details=1)


def _scores(comparison: Comparison) -> Table:
    spec, differences = comparison.format, comparison.differences if comparison.judges_arms else {}
    header = ["Arm", "Mean", "95% interval", "Seeds", "Seed: value"]
    caption = "Each training seed gives one number. Means have Student's t intervals."
    if differences:
        header[1:1] = ["Verdict", "Difference", "95% interval", "p"]
        caption += f" {_correction(comparison)}"
    rows = []
    for arm, values in comparison.values.items():
        row, mean = [arm.label], comparison.estimate(arm)
        if arm in differences:
            row += _judged(differences[arm], spec)
        elif differences:
            row += ["baseline", MISSING, MISSING, MISSING]
        seeds = "; ".join(f"{seed}: {value:{spec}}" for seed, value in values.items())
        rows.append([*row, f"{mean.value:{spec}}", span(mean.interval(), spec), str(len(values)), seeds])
    numeric = range(2 if differences else 1, len(header) - 1)
    return Table(f"The {comparison.metric.title} of each arm", header, rows, caption, numeric, details=1)


def _correction(comparison: Comparison) -> str:
    caption = "Differences have Welch's intervals. The verdict rests on the p-value, after Holm's correction."
    if comparison.rule.by_intervals:
        caption = "Differences have Welch's intervals, corrected for all arms. The verdict is read from them."
    if comparison.analysis.plan:
        caption += (
            " Intervals and p-values allow for all looks. "
            "A difference rests on the seeds that both arms had at its verdict, and a mean on all."
        )
    return caption


def _robust(comparison: Comparison) -> Table:
    enough = {
        arm: [*each.values()] for arm, each in comparison.values.items() if len(each) >= robust.FEWEST_SEEDS
    }
    baseline, better, rows = comparison.baseline, comparison.metric.better, []
    for arm, values in enough.items():
        chance = None
        if baseline in enough and arm is not baseline:
            chance = robust.probability_of_improvement(values, enough[baseline], better)
        rows.append(
            [arm.label, f"{robust.interquartile_mean(values):{comparison.format}}", number(chance, ".0%")]
        )
    header = ["Arm", "Interquartile mean", f"Probability of {'improvement' if better else 'a higher value'}"]
    caption = (
        f"For arms with at least {robust.FEWEST_SEEDS} seeds: the mean of their middle half, and the chance "
        f"that one of them is {'better' if better else 'higher'} than one of the baseline's."
    )
    return Table("Robust summaries", header, rows, caption, range(1, 3))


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
        by_fault: dict[str, list[tuple[int, Finding]]] = {}
        for run in arm.runs:
            for finding in diagnose(run):
                by_fault.setdefault(finding.name, []).append((run.info.seed, finding))
        for name, hits in by_fault.items():
            (seed, first), seeds = hits[0], f"{len(hits)} of {counted(len(arm.runs), 'seed')}"
            rows.append([arm.label, name, seeds, f"Seed {seed}: {first.evidence}", first.advice])
    return Table("Diagnosis", ["Arm", "Fault", "In", "Evidence", "Advice"], rows)


def _settings(arms: list[Arm]) -> Table:
    # That one learner lacks another's keys is no news.
    by_learner: dict[str, list[Arm]] = {}
    for arm in arms:
        by_learner.setdefault(arm.settings["learner._target_"], []).append(arm)
    differing = {key for key in varying_keys(arms) if all(key in arm.settings for arm in arms)}
    unlisted = []
    for group in by_learner.values():
        for key in varying_keys(group):
            if value := _value_in_some_releases(group, key):
                unlisted.append(f"{key}={value}")
            else:
                differing.add(key)
    keys = [key for key in varying_keys(arms) if key in differing]
    if _MOST_ARMS_ACROSS < len(arms) > len(keys) > 0:
        header = ["Arm", *keys]
        rows = [[arm.label, *(arm.shown(key) or MISSING for key in keys)] for arm in arms]
    else:
        header = ["Setting", *(arm.label for arm in arms)]
        rows = [[key, *(arm.shown(key) or MISSING for arm in arms)] for key in keys]
    caption = "The code is a digest of the source that an arm uses." if "code" in keys else ""
    if unlisted:
        caption += f" Only the runs of some releases have these settings: {', '.join(unlisted)}."
    return Table("Settings in which the arms differ", header, rows, plain(caption))


def _value_in_some_releases(arms: list[Arm], key: str) -> str | None:
    """The value of a key that nobody typed, if the arms of some releases share it and all others lack it."""
    values: dict[str | None, set[str | None]] = {}  # by release
    for arm in arms:
        for start in arm.runs[0].info.starts[:1]:
            values.setdefault(start.versions.get("twenty48"), set()).add(arm.shown(key))
    present = set().union(*values.values()) - {None}
    is_by_release = len(present) == 1 and all(len(each) == 1 for each in values.values())
    was_chosen = key == "form" or any(key in arm.typed for arm in arms)
    return present.pop() if is_by_release and not was_chosen else None


def _final_mean(arm: Arm, key: str) -> float | None:
    return arm.mean(lambda run: run.final(key))


def _final_values(arm: Arm, metrics: Iterable[MetricSpec]) -> list[str]:
    return [number(_final_mean(arm, metric.key), metric.format) for metric in metrics]


def _training(arms: list[Arm]) -> Table:
    metrics = training_columns(arms).values()
    rows = []
    for arm in arms:
        steps, seconds = arm.mean(lambda run: run.steps), arm.mean(lambda run: run.result.train_seconds)
        rows.append([arm.label, number(steps), significant(seconds), *_final_values(arm, metrics)])
    header = ["Arm", "Steps", "Seconds", *(metric.title for metric in metrics)]
    caption = "Means over seeds of the last values logged. A loss is in its arm's own units."
    return Table("At the end of training", header, rows, caption, range(1, len(header)))


def _published(arms: list[Arm]) -> Table:
    published = {arm: theirs for arm in arms if (theirs := published_for(arm))}
    score = MetricSpec(key=f"eval/{SCORE}", title="Greedy score", format=",.0f")
    columns = training_columns(published) | {SCORE: score}
    rows = []
    for arm, theirs in published.items():
        source = f"published ({theirs.remark})" if theirs.remark else "published"
        cells = [number(theirs.values.get(name), metric.format) for name, metric in columns.items()]
        rows += [[arm.label, "here", *_final_values(arm, columns.values())], ["", source, *cells]]
    header = ["Arm", "Source", *(metric.title for metric in columns.values())]
    caption = "For arms that ran as published, and as long. Each published figure comes from one seed."
    return Table("Beside the published figures", header, rows, caption, range(2, len(header)))


def tile_rates(arms: list[Arm]) -> dict[Arm, dict[int, float | None]]:
    """Each arm's rate of each tile that any arm reached."""
    tiles = [tile for tile in REPORTED_TILES if any(_final_mean(arm, f"eval/tile_{tile}") for arm in arms)]
    return {arm: {tile: _final_mean(arm, f"eval/tile_{tile}") for tile in tiles} for arm in arms if tiles}


def _tiles(arms: list[Arm]) -> Table:
    rates = tile_rates(arms)
    header = ["Arm", *map(str, next(iter(rates.values()), []))]
    rows = [[arm.label, *(number(rate, ".1%") for rate in row.values())] for arm, row in rates.items()]
    caption = "The share of evaluation games that reached each tile."
    return Table("Tile rates", header, rows, caption, range(1, len(header)))


def _notes(arms: list[Arm]) -> Table:
    notes = dict.fromkeys((arm.label, run.info.notes) for arm in arms for run in arm.runs if run.info.notes)
    return Table("Notes", ["Arm", "Note"], [list(pair) for pair in notes])
