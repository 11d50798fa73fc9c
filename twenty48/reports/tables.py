"""The report's tables, as plain text that the terminal, Markdown, HTML and LaTeX each lay out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from twenty48.learners.report_spec import MetricSpec
from twenty48.reports.across_games import AcrossGames
from twenty48.reports.arms import Arm, by_spec, varying_keys
from twenty48.reports.comparison import Comparison, Outcome
from twenty48.reports.conditions import what_time_counts
from twenty48.reports.diagnosis import diagnose
from twenty48.reports.methods import how_compared
from twenty48.reports.metrics import tile_of, training_columns
from twenty48.reports.published import published_for
from twenty48.reports.run import SCORE, SECONDS
from twenty48.reports.text import MISSING, counted, number, plain, significant, span, unused_name
from twenty48.statistics import robust

Row = dict[str, str]  # by column

_MOST_ARMS_ACROSS = 8
_NUMERIC = re.compile(rf"{MISSING}|[-+<]?[\d,.]+(e[-+]\d+)?%?( to \S+)?")


class Table:
    """Without control characters, and without the columns in which every cell is missing."""

    def __init__(self, title: str, rows: Sequence[Row], caption: str = "", *, declared: bool = False) -> None:
        names = dict.fromkeys(name for row in rows for name in row)
        columns = [name for name in names if any(row.get(name, MISSING) != MISSING for row in rows)]
        self.title, self.caption = plain(title), plain(caption)
        self.header = [*map(plain, columns)]
        self.rows = [[plain(row.get(name, MISSING)) for name in columns] for row in rows]
        # The columns to align on the right.
        self.numeric = [i for i in range(1, len(columns)) if all(_NUMERIC.fullmatch(r[i]) for r in self.rows)]
        self.declared = declared  # it shows a learner's own metrics


def all_tables(comparison: Comparison) -> dict[str, Table]:
    """The tables that have anything to show, in reading order."""
    arms = comparison.arms
    scored = [arm for arm in arms if arm.finished]
    tables = {
        "effects": _effects(comparison),
        "differences": _differences(comparison),
        "scores": _scores(comparison),
        "robust": _robust(comparison),
        "unfinished": _unfinished(arms),
        "diagnosis": _diagnosis(arms),
        "settings": _settings([arm for arm in arms if arm.settings]),
        "training": _training(scored),
        "published": _published(scored),
        "tiles": _tiles(scored),
        "notes": _notes(arms),
    }
    for spec, group in by_spec(scored):
        for name, section in spec.tables.items():
            metrics = [spec.metrics[each] for each in section.metrics]
            rows = [{"Arm": arm.label} | _final_values(arm, metrics) for arm in group]
            tables[unused_name(name, tables)] = Table(section.title, rows, section.caption, declared=True)
    return {name: table for name, table in tables.items() if table.header[1:]}


def _judged(found: Outcome, spec: str, estimate: str) -> Row:
    return {
        "Verdict": found.verdict,
        estimate: format(found.value, f"+{spec}"),
        "95% interval": span(found.interval, f"+{spec}"),
        "p": "<0.001" if found.p is not None and found.p < 0.001 else number(found.p, ".3f"),
    }


def _effects(comparison: Comparison) -> Table:
    rows = [
        {"Term": found.name, **_judged(found, comparison.format, "Effect"), "Against": found.against}
        for found in comparison.effects_of(1) + comparison.effects_of(2)
    ]
    caption = (
        "A main effect is a level less its factor's first, averaged over the other factors. "
        "An interaction is how much one such effect changes with the other level. "
        "Intervals and p-values are corrected for all terms."
    )
    return Table(f"Effects on the {comparison.metric.title}", rows, caption)


def _differences(comparison: Comparison) -> Table:
    outcomes, caption = comparison.differences.values(), how_compared(comparison)
    rows = [{"Arm": found.name} | _judged(found, comparison.format, "Difference") for found in outcomes]
    if comparison.plan:
        caption += (
            " Intervals and p-values allow for all looks. "
            "A difference rests on the seeds that both arms had at its verdict."
        )
    return Table(f"Differences from the baseline in the {comparison.metric.title}", rows, caption)


def _scores(comparison: Comparison) -> Table:
    spec, rows = comparison.format, []
    for arm, values in comparison.values.items():
        mean, seeds = comparison.estimate(arm), "; ".join(f"{seed}: {values[seed]:{spec}}" for seed in values)
        row = {"Arm": arm.label, "Mean": f"{mean.value:{spec}}", "95% interval": span(mean.interval(), spec)}
        rows.append(row | {"Seeds": str(len(values)), "Seed: value": seeds})
    caption = "Each training seed gives one number. Means have Student's t intervals."
    return Table(f"The {comparison.metric.title} of each arm", rows, caption)


def _robust(comparison: Comparison) -> Table:
    enough = {arm: [*by.values()] for arm, by in comparison.values.items() if len(by) >= robust.FEWEST_SEEDS}
    baseline, better, rows = comparison.baseline, comparison.metric.better, []
    for arm, values in enough.items():
        middle = robust.interquartile_mean(values)
        row = {"Arm": arm.label, "Interquartile mean": f"{middle:{comparison.format}}"}
        if baseline in enough and arm is not baseline:
            chance = robust.probability_of_improvement(values, enough[baseline], better)
            row[f"Probability of {'improvement' if better else 'a higher value'}"] = f"{chance:.0%}"
        rows.append(row)
    caption = (
        f"For arms with at least {robust.FEWEST_SEEDS} seeds: the mean of their middle half, and the chance "
        f"that one of them is {'better' if better else 'higher'} than one of the baseline's."
    )
    return Table("Robust summaries", rows, caption)


def _unfinished(arms: list[Arm]) -> Table:
    rows = []
    for arm in arms:
        for run in (run for run in arm.runs if not run.is_finished):
            cause = (run.error or "").strip().rpartition("\n")[2][:300] or MISSING
            row = {"Arm": arm.label, "Seed": str(run.seed), "Steps": number(run.steps)}
            rows.append(
                row
                | {"Status": run.status, "Cause": cause, "Folder": run.folder.name if run.folder else MISSING}
            )
    return Table("Failed and unfinished runs", rows, "They count in no mean.")


def _diagnosis(arms: list[Arm]) -> Table:
    rows = []
    for arm in arms:
        evidence = defaultdict(list)
        for run in arm.runs:
            for finding in diagnose(run):
                evidence[finding.name, finding.advice].append(f"Seed {run.seed}: {finding.evidence}")
        for (fault, advice), hits in evidence.items():
            seeds = f"{len(hits)} of {counted(len(arm.runs), 'seed')}"
            rows.append(
                {"Arm": arm.label, "Fault": fault, "In": seeds, "Evidence": hits[0], "Advice": advice}
            )
    return Table("Diagnosis", rows)


def _settings(arms: list[Arm]) -> Table:
    def is_news(key: str) -> bool:
        """That one learner lacks another's keys is not."""
        learners = {arm.learner for arm in arms if key in arm.settings}
        return len({repr(arm.settings.get(key)) for arm in arms if arm.learner in learners}) > 1

    keys = [*filter(is_news, varying_keys(arms))]
    if _MOST_ARMS_ACROSS < len(arms) > len(keys) > 0:
        rows = [{"Arm": arm.label} | {key: arm.shown(key) or "unset" for key in keys} for arm in arms]
    else:
        rows = [{"Setting": key} | {arm.label: arm.shown(key) or "unset" for arm in arms} for key in keys]
    caption = "The code is a digest of the source that an arm uses." if "code" in keys else ""
    return Table("Settings in which the arms differ", rows, caption)


def _final_values(arm: Arm, metrics: Iterable[MetricSpec]) -> Row:
    return {metric.title: number(arm.final(metric.key), metric.format) for metric in metrics}


def _training(arms: list[Arm]) -> Table:
    rows = []
    for arm in arms:
        steps, seconds = arm.mean(lambda run: run.steps), arm.final(SECONDS)
        row = {"Arm": arm.label, "Steps": number(steps), "Seconds": significant(seconds)}
        rows.append(row | _final_values(arm, training_columns(arm.runs[0].spec).values()))
    caption = "Means over seeds of the last values logged. A loss is in its arm's own units."
    if timed := [arm for arm in arms if arm.final(SECONDS)]:
        caption += f" {what_time_counts(timed)}"
    return Table("At the end of training", rows, caption)


def _published(arms: list[Arm]) -> Table:
    score, rows = MetricSpec(key=f"eval/{SCORE}", title="Greedy score", format=",.0f"), []
    for arm in arms:
        if theirs := published_for(arm):
            columns = training_columns(arm.runs[0].spec) | {SCORE: score}
            source = f"published ({theirs.remark})" if theirs.remark else "published"
            cells = {
                each.title: number(theirs.values.get(name), each.format) for name, each in columns.items()
            }
            rows.append({"Arm": arm.label, "Source": "here"} | _final_values(arm, columns.values()))
            rows.append({"Arm": "", "Source": source} | cells)
    caption = "For arms that ran as published, and as long. Each published figure comes from one seed."
    return Table("Beside the published figures", rows, caption)


def reached_tiles(arms: Sequence[Arm]) -> list[MetricSpec]:
    """The rates that tell anything: from the last tile that every game reached, to the last that any did."""
    keys = {key for arm in arms for run in arm.finished for key in run.evaluation if tile_of(key)}
    rates = {
        tile_of(key) or 0: [rate for arm in arms if (rate := arm.final(key)) is not None] for key in keys
    }
    first = max((tile for tile in rates if rates[tile] and min(rates[tile]) == 1), default=0)
    shown = sorted(tile for tile in rates if tile >= first and any(rates[tile]))
    return [MetricSpec(key=f"tile_{tile}", title=str(tile), format=".1%") for tile in shown]


def _tiles(arms: list[Arm]) -> Table:
    rates = reached_tiles(arms)
    rows = [{"Arm": arm.label} | _final_values(arm, rates) for arm in arms if rates]
    return Table("Tile rates", rows, "The share of evaluation games that reached each tile.")


def _notes(arms: list[Arm]) -> Table:
    notes = dict.fromkeys(
        (arm.label, run.info.notes) for arm in arms for run in arm.runs if run.info and run.info.notes
    )
    return Table("Notes", [{"Arm": label, "Note": note} for label, note in notes])


def table_across_games(across: AcrossGames) -> Table:
    rows = []
    for label, scores in across.normalised.items():
        row = {"Arm": label, "Interquartile mean": f"{across.means[label]:z.2f}"}
        gain = across.gains.get(label)
        row["Difference"] = f"{gain.value:+z.2f}" if gain else MISSING
        row["95% interval"] = span(gain.interval() if gain else None, "+z.2f")
        means = zip(across.games, np.nanmean(scores, axis=1), strict=True)
        rows.append(row | {f"On {game}": f"{mean:z.2f}" for game, mean in means})
    caption = (
        f"Each run counts as a share of the mean of {across.baseline} in its game, and each game weighs the "
        "same. Intervals are for the difference from the baseline, each by itself. They give no verdict."
    )
    return Table(f"The {across.metric.title} across games, normalised", rows, caption)
