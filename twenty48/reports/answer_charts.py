"""The charts of a comparison's answer: estimates, differences, effects and responses."""

import itertools

import numpy as np

from twenty48.reports.arms import Arm
from twenty48.reports.chart_types import Chart, Forest, HeatMap, Lines, Row, Series
from twenty48.reports.comparison import Comparison
from twenty48.reports.text import plain
from twenty48.statistics import factorial
from twenty48.statistics.verdicts import Judgement

VERDICT_COLOURS = {
    "higher": "#00754f",
    "lower": "#b3261e",
    "equivalent": "#2456a6",
    "inconclusive": "#777777",
    "same": "#777777",
}
MOST_ROWS = 16

_MOST_RESPONSES, _MOST_MAPS, _MOST_LEVELS = 6, 3, 12
_INK = "#333333"

References = dict[str, float] | None


def estimates(
    comparison: Comparison, arms: list[Arm], colours: dict[Arm, str], references: References
) -> Forest:
    rows = []
    for arm in arms:
        mean = comparison.estimate(arm)
        rows.append(
            Row(
                arm.label,
                colours.get(arm, _INK),
                mean.value,
                mean.interval(),
                [*comparison.values[arm].values()],
            )
        )
    return Forest("Each arm", _axis(comparison), rows, references=references)


def differences(comparison: Comparison, arms: list[Arm]) -> Forest:
    found = {
        arm.label: comparison.differences[arm]
        for arm in arms
        if comparison.judges_arms and arm in comparison.differences
    }
    return _judged("Difference from the baseline", comparison, found)


def effects(comparison: Comparison) -> dict[str, Chart]:
    charts: dict[str, Chart] = {}
    for name, title, size in (("effects", "Main effects", 1), ("interactions", "Interactions", 2)):
        terms = (
            [effect for effect in comparison.effects if len(effect) == size]
            if comparison.grid.is_crossed
            else []
        )
        largest = sorted(terms, key=lambda effect: -abs(comparison.effects[effect].value))[
            : MOST_ROWS // size
        ]
        found = {
            comparison.grid.name(effect): comparison.effects[effect] for effect in terms if effect in largest
        }
        charts[name] = _judged(
            title + f": the {len(largest)} largest" * (len(terms) > len(largest)), comparison, found
        )
    return charts


def responses(comparison: Comparison, references: References) -> dict[str, Chart]:
    """A curve for each numeric factor, and a map for each two factors."""
    grid, charts = comparison.grid, dict[str, Chart]()
    keys = list(grid.levels)
    numeric = {factor: numbers for factor, key in enumerate(keys) if (numbers := grid.numbers(key))}
    for factor, numbers in [*numeric.items()][:_MOST_RESPONSES]:
        means = factorial.marginals(grid.cells, (factor,))
        points = sorted(
            (numbers[level], grid.levels[keys[factor]][level], comparison.estimate(weights))
            for (level,), weights in means.items()
        )
        if len(points) < 2:
            continue
        x = [number for number, _, _ in points]
        low, high = np.array([mean.interval() or (mean.value,) * 2 for _, _, mean in points]).T
        series = Series("", _INK, "joined", x, [mean.value for _, _, mean in points], (low, high))
        ticks = {number: text for number, text, _ in points} if len(points) <= 5 else None
        name = plain(keys[factor])
        charts[f"response_{factor + 1}"] = Lines(
            f"Response to {name}",
            name,
            _axis(comparison),
            [series],
            ticks,
            log_x=0 < 8 * x[0] <= x[-1],
            references=references,
        )
    interacting = {
        (effect[0][0], effect[1][0])
        for effect, found in comparison.effects.items()
        if effect[1:] and found.verdict in ("higher", "lower")
    }
    pairs = sorted(
        itertools.combinations(range(len(keys)), 2),
        key=lambda pair: (pair not in interacting, -len({*pair} & {*numeric})),
    )
    pairs = [
        pair
        for pair in pairs
        if grid.is_crossed and all(len(grid.levels[keys[f]]) <= _MOST_LEVELS for f in pair)
    ]
    for across, down in pairs[:_MOST_MAPS]:
        x_order, y_order = (
            np.argsort(numeric.get(factor) or range(len(grid.levels[keys[factor]])))
            for factor in (across, down)
        )
        values = np.full((len(y_order), len(x_order)), np.nan)
        for (x_level, y_level), weights in factorial.marginals(grid.cells, (across, down)).items():
            values[y_level, x_level] = comparison.estimate(weights).value
        x_ticks, y_ticks = (
            [plain(grid.levels[keys[f]][i]) for i in order]
            for f, order in ((across, x_order), (down, y_order))
        )
        charts[f"map_{across + 1}_{down + 1}"] = HeatMap(
            plain(f"{keys[across]} and {keys[down]}"),
            _axis(comparison),
            plain(keys[across]),
            plain(keys[down]),
            x_ticks,
            y_ticks,
            values[y_order][:, x_order],
            comparison.format,
        )
    return charts


def _judged(title: str, comparison: Comparison, found: dict[str, Judgement]) -> Forest:
    rows = [
        Row(label, VERDICT_COLOURS[each.verdict], each.value, each.interval, remark=each.verdict)
        for label, each in found.items()
    ]
    margins = [each.margin for each in found.values() if each.margin]
    return Forest(
        title,
        f"Change in the {comparison.metric.title}",
        rows,
        True,
        float(np.mean(margins)) if margins else None,
    )


def _axis(comparison: Comparison) -> str:
    title = plain(comparison.metric.title)
    return title[:1].upper() + title[1:] if " " in title else title
