"""The figures of a comparison's result: effects, responses, estimates and differences."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from twenty48.reports.across_games import AcrossGames
from twenty48.reports.arms import Arm
from twenty48.reports.comparison import Comparison, Outcome
from twenty48.reports.drawing import Chart, Figure, Forest, HeatMap, Lines, Row, Series
from twenty48.reports.references import reference_scores
from twenty48.reports.run import GREEDY_SCORE, SCORE, TRAINING_SCORE
from twenty48.reports.text import plain
from twenty48.statistics import factorial, robust

_MOST_ROWS, _MOST_RESPONSES, _MOST_MAPS, _MOST_LEVELS = 16, 6, 3, 12
# Okabe and Ito's colours, which colour-blind readers can tell apart, and one of Paul Tol's.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255"]
_VERDICT_COLOURS = {"higher": "#00754f", "lower": "#b3261e", "equivalent": "#2456a6"}
_INK, _GREY = "#333333", "#777777"


def drawn_arms(comparison: Comparison) -> dict[Arm, str]:
    """The arms that get lines, and their colours."""
    return dict(zip(_leading_arms(comparison, len(_COLOURS)), _COLOURS, strict=False))


def _leading_arms(comparison: Comparison, count: int) -> list[Arm]:
    """All the arms in their order or, if they are too many, the baseline and the best of the rest."""
    merits = {arm: (comparison.metric.better or 1) * mean.value for arm, mean in comparison.means.items()}
    if comparison.baseline:
        merits[comparison.baseline] = math.inf
    ranked = sorted(comparison.arms, key=lambda arm: -merits.get(arm, -math.inf))
    return [arm for arm in comparison.arms if arm in ranked[:count]]


def selection(comparison: Comparison, shown: int) -> str:
    if len(comparison.arms) <= shown:
        return ""
    return f" Of {len(comparison.arms)} arms, these are the baseline and the best others."


def comparison_figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    metric = comparison.metric
    references: dict[str, float] = {}
    if metric.key in (SCORE, GREEDY_SCORE, TRAINING_SCORE) and metric.better > 0:
        for arm in comparison.scored:
            references |= reference_scores(arm.game if metric.in_games else arm.trained_on)
    margin = " The shaded band is the margin." if comparison.margin else ""
    caption = f"With 95% intervals that hold together.{margin}"
    yield "effects", Figure("Effects", caption, _effects(comparison))

    caption = "Means over the other factors. Bars are 95% intervals."
    yield "responses", Figure("Responses", caption, _responses(comparison, references) | _maps(comparison))

    arms = [arm for arm in _leading_arms(comparison, _MOST_ROWS) if arm in comparison.values]
    colours, rows = drawn_arms(comparison) if len(comparison.arms) <= len(_COLOURS) else {}, []
    for arm in arms:
        mean, seeds = comparison.estimate(arm), list(comparison.values[arm].values())
        rows.append(Row(arm.label, colours.get(arm, _INK), mean.value, mean.interval(), seeds))
    charts: dict[str, Chart] = {"scores": Forest("Each arm", _axis(comparison), rows, references)}
    caption = "Dots are seeds. Diamonds are means, with 95% intervals."
    if judged := [comparison.differences[arm] for arm in arms if arm in comparison.differences]:
        charts["differences"] = _verdicts("Difference from the baseline", comparison, judged)
        caption += margin
    if rows:
        yield "scores", Figure("Arms", caption + selection(comparison, _MOST_ROWS), charts)


def figure_across_games(across: AcrossGames, colours: dict[str, str]) -> Figure:
    """`colours` are those of the arms to draw, by label."""
    level, rows, profiles = across.means[across.baseline], [], []
    scores = {label: each for label, each in across.normalised.items() if label in colours}
    ends = min(map(np.nanmin, scores.values())), max(map(np.nanmax, scores.values()))
    for label, each in scores.items():
        interval = across.gains[label].interval() if label in across.gains else None
        bar = interval and (level + interval[0], level + interval[1])
        rows.append(Row(label, colours[label], across.means[label], bar))
        values, above = robust.performance_profile(each)
        x = [min(0, ends[0]), *values, ends[1]]
        profiles.append(Series(label, colours[label], "steps", x, [1, *above, 0]))
    axis = f"Normalised {across.metric.title}"
    charts: dict[str, Chart] = {
        "interquartile_means": Forest("Interquartile mean", axis, rows, {"the baseline's": level}),
        "profiles": Lines(
            "Performance profile", axis, "Runs with a higher value", profiles, y_scale="percent"
        ),
    }
    caption = (
        f"Each run counts as a share of the mean of {across.baseline} in its game, and each game weighs the "
        "same. A bar is the 95% interval of the difference from the baseline. The profile has no intervals."
    )
    return Figure("Normalised scores", caption, charts)


def _effects(comparison: Comparison) -> dict[str, Chart]:
    charts: dict[str, Chart] = {}
    for name, title, factors in (("effects", "Main effects", 1), ("interactions", "Interactions", 2)):
        if terms := comparison.effects_of(factors):
            largest = sorted(terms, key=lambda each: -abs(each.value))[: _MOST_ROWS // factors]
            cut = f": the {len(largest)} largest" if len(largest) < len(terms) else ""
            charts[name] = _verdicts(title + cut, comparison, sorted(largest, key=terms.index))
    return charts


def _verdicts(title: str, comparison: Comparison, judged: Sequence[Outcome]) -> Forest:
    rows = [
        Row(each.name, _VERDICT_COLOURS.get(each.verdict, _GREY), each.value, each.interval, (), each.verdict)
        for each in judged
    ]
    margin = np.mean([each.margin for each in judged if each.margin] or [0])
    return Forest(title, f"Change in the {comparison.metric.title}", rows, margin=float(margin))


def _responses(comparison: Comparison, references: dict[str, float]) -> dict[str, Chart]:
    """A curve for each numeric factor."""
    grid = comparison.grid
    charts: dict[str, Chart] = {}
    for factor, (key, levels) in enumerate(grid.levels.items()):
        numbers, marginals = grid.numbers(factor), factorial.marginals(grid.cells, (factor,))
        if not numbers or len(marginals) < 2 or len(charts) == _MOST_RESPONSES:
            continue
        shown = sorted((level for (level,) in marginals), key=numbers.__getitem__)
        x, means = [numbers[level] for level in shown], [comparison.estimate(marginals[i,]) for i in shown]
        low, high = np.array([mean.interval() or (mean.value, mean.value) for mean in means]).T
        series = Series("", _INK, "joined", x, [mean.value for mean in means], (low, high))
        ticks = {numbers[level]: levels[level] for level in shown} if len(shown) <= 5 else None
        chart = Lines(f"Response to {plain(key)}", plain(key), _axis(comparison), [series], references)
        charts[f"response_{factor + 1}"] = chart._replace(x_ticks=ticks, log_x=0 < 8 * x[0] <= x[-1])
    return charts


def _maps(comparison: Comparison) -> dict[str, Chart]:
    """A map for each two factors. Interacting pairs come first, and then numeric ones."""
    if not (grid := comparison.grid).is_crossed:
        return {}
    interacting = {tuple(dict(effect)) for effect, each in comparison.effects.items() if each.differs}
    short = [factor for factor, levels in enumerate(grid.levels.values()) if len(levels) <= _MOST_LEVELS]
    pairs = list(itertools.combinations(short, 2))
    pairs.sort(key=lambda pair: (pair not in interacting, sum(not grid.numbers(factor) for factor in pair)))
    return {
        f"map_{across + 1}_{down + 1}": _map(comparison, across, down) for across, down in pairs[:_MOST_MAPS]
    }


def _map(comparison: Comparison, across: int, down: int) -> HeatMap:
    grid = comparison.grid
    (x_key, x_levels), (y_key, y_levels) = ([*grid.levels.items()][factor] for factor in (across, down))
    values = np.full((len(y_levels), len(x_levels)), np.nan)
    for (x_level, y_level), weights in factorial.marginals(grid.cells, (across, down)).items():
        values[y_level, x_level] = comparison.estimate(weights).value
    x_order = np.argsort(grid.numbers(across) or range(len(x_levels)))
    y_order = np.argsort(grid.numbers(down) or range(len(y_levels)))
    return HeatMap(
        title=plain(f"{x_key} and {y_key}"),
        value_label=_axis(comparison),
        x_label=plain(x_key),
        y_label=plain(y_key),
        x_ticks=[plain(x_levels[level]) for level in x_order],
        y_ticks=[plain(y_levels[level]) for level in y_order],
        values=values[y_order][:, x_order],
        format=comparison.format,
    )


def _axis(comparison: Comparison) -> str:
    title = plain(comparison.metric.title)
    return title[:1].upper() + title[1:] if " " in title else title
