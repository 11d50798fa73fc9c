"""The charts of a comparison's result: estimates, differences, effects and responses."""

import itertools

import numpy as np

from twenty48.reports.arms import Arm
from twenty48.reports.chart_types import Chart, Forest, HeatMap, Lines, Row, Series
from twenty48.reports.comparison import Comparison
from twenty48.reports.text import plain
from twenty48.statistics import factorial
from twenty48.statistics.verdicts import Judgement

MOST_ROWS = 16

_MOST_RESPONSES, _MOST_MAPS, _MOST_LEVELS = 6, 3, 12
_VERDICT_COLOURS = {"higher": "#00754f", "lower": "#b3261e", "equivalent": "#2456a6"}
_INK, _GREY = "#333333", "#777777"


def estimates(
    comparison: Comparison, arms: list[Arm], colours: dict[Arm, str], references: dict[str, float]
) -> Forest:
    rows = []
    for arm in arms:
        mean, seeds = comparison.estimate(arm), list(comparison.values[arm].values())
        rows.append(Row(arm.label, colours.get(arm, _INK), mean.value, mean.interval(), seeds))
    return Forest("Each arm", _axis(comparison), rows, references=references)


def differences(comparison: Comparison, arms: list[Arm]) -> Forest:
    judged = {arm.label: comparison.differences[arm] for arm in arms if arm in comparison.differences}
    return _verdicts("Difference from the baseline", comparison, judged)


def effects(comparison: Comparison) -> dict[str, Chart]:
    if not comparison.grid.is_crossed:
        return {}
    charts: dict[str, Chart] = {}
    for name, title, factors in (("effects", "Main effects", 1), ("interactions", "Interactions", 2)):
        terms = {effect: each for effect, each in comparison.effects.items() if len(effect) == factors}
        largest = sorted(terms, key=lambda effect: -abs(terms[effect].value))[: MOST_ROWS // factors]
        judged = {comparison.grid.name(effect): terms[effect] for effect in terms if effect in largest}
        cut = f": the {len(largest)} largest" if len(largest) < len(terms) else ""
        charts[name] = _verdicts(title + cut, comparison, judged)
    return charts


def responses(comparison: Comparison, references: dict[str, float]) -> dict[str, Chart]:
    """A curve for each numeric factor, and a map for each two factors. Interacting pairs come first."""
    grid = comparison.grid
    numeric = [factor for factor, key in enumerate(grid.levels) if grid.numbers(key)]
    charts: dict[str, Chart] = {
        f"response_{factor + 1}": _response(comparison, factor, references)
        for factor in numeric[:_MOST_RESPONSES]
    }
    if not grid.is_crossed:
        return charts
    interacting = {
        tuple(factor for factor, _ in effect)
        for effect, each in comparison.effects.items()
        if each.verdict in ("higher", "lower")
    }
    short = [factor for factor, levels in enumerate(grid.levels.values()) if len(levels) <= _MOST_LEVELS]
    pairs = sorted(
        itertools.combinations(short, 2),
        key=lambda pair: (pair not in interacting, len({*pair} - {*numeric})),
    )
    for across, down in pairs[:_MOST_MAPS]:
        charts[f"map_{across + 1}_{down + 1}"] = _map(comparison, across, down)
    return charts


def _response(comparison: Comparison, factor: int, references: dict[str, float]) -> Lines:
    key, levels = list(comparison.grid.levels.items())[factor]
    numbers = comparison.grid.numbers(key) or []
    marginals = factorial.marginals(comparison.grid.cells, (factor,))
    shown = sorted((level for (level,) in marginals), key=lambda level: numbers[level])
    chart = Lines(f"Response to {plain(key)}", plain(key), _axis(comparison), [], references=references)
    if len(shown) < 2:
        return chart
    x, means = (
        [numbers[level] for level in shown],
        [comparison.estimate(marginals[level,]) for level in shown],
    )
    low, high = np.array([mean.interval() or (mean.value, mean.value) for mean in means]).T
    return chart._replace(
        series=[Series("", _INK, "joined", x, [mean.value for mean in means], (low, high))],
        x_ticks={numbers[level]: levels[level] for level in shown} if len(shown) <= 5 else None,
        log_x=0 < 8 * x[0] <= x[-1],
    )


def _map(comparison: Comparison, across: int, down: int) -> HeatMap:
    grid = comparison.grid
    x_key, y_key = (list(grid.levels)[factor] for factor in (across, down))
    x_order, y_order = (
        np.argsort(grid.numbers(key) or range(len(grid.levels[key]))) for key in (x_key, y_key)
    )
    values = np.full((len(y_order), len(x_order)), np.nan)
    for (x_level, y_level), weights in factorial.marginals(grid.cells, (across, down)).items():
        values[y_level, x_level] = comparison.estimate(weights).value
    return HeatMap(
        title=plain(f"{x_key} and {y_key}"),
        value_label=_axis(comparison),
        x_label=plain(x_key),
        y_label=plain(y_key),
        x_ticks=[plain(grid.levels[x_key][level]) for level in x_order],
        y_ticks=[plain(grid.levels[y_key][level]) for level in y_order],
        values=values[y_order][:, x_order],
        format=comparison.format,
    )


def _verdicts(title: str, comparison: Comparison, judged: dict[str, Judgement]) -> Forest:
    rows = [
        Row(label, _VERDICT_COLOURS.get(each.verdict, _GREY), each.value, each.interval, remark=each.verdict)
        for label, each in judged.items()
    ]
    margins = [each.margin for each in judged.values() if each.margin]
    margin = float(np.mean(margins)) if margins else None
    return Forest(title, f"Change in the {comparison.metric.title}", rows, zero=True, margin=margin)


def _axis(comparison: Comparison) -> str:
    title = plain(comparison.metric.title)
    return title[:1].upper() + title[1:] if " " in title else title
