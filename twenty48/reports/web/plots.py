"""Charts as Plotly's JSON. Each trace carries its arm's number, for the page's switches."""

import html
import textwrap
from typing import Any

import numpy as np

from twenty48.reports.arms import Arm
from twenty48.reports.charts import Chart, Numbers, Series

_GUIDES: dict[str, dict[str, Any]] = {
    "zero": {"x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper"},
    "diagonal": {"x0": 0, "x1": 1, "y0": 0, "y1": 1},
}
_MARKERS: dict[str, dict[str, Any]] = {
    "points": {"size": 7, "opacity": 0.65},
    "joined": {"size": 6},
    "mean": {"size": 10, "symbol": "diamond"},
    "published": {"size": 14, "symbol": "star", "line": {"color": "white", "width": 1}},
}


def plot(chart: Chart, colours: dict[Arm, str]) -> dict[str, Any]:
    numbers = {arm: number for number, arm in enumerate(colours)}
    traces = [
        trace | {"meta": numbers[series.arm], "name": _inert(series.arm.label)}
        for series in chart.series
        for trace in _traces(chart, series, colours[series.arm])
    ]
    x, y = _axis(chart.x_label), _axis(chart.y_label)
    if chart.x_ticks:
        x |= {"tickvals": [*range(len(chart.x_ticks))], "ticktext": chart.x_ticks}
        y |= {"rangemode": "tozero"}
    if chart.y_ticks:
        wrapped = ["<br>".join(map(_inert, textwrap.wrap(tick, 22))) + " " for tick in chart.y_ticks]
        y |= {"tickvals": [*range(len(wrapped))], "ticktext": wrapped, "range": [len(wrapped) - 0.4, -0.5]}
    if chart.log_y:
        y |= _logarithmic([series.y for series in chart.series])
    if chart.percent:
        y |= {"tickformat": ".1~%"}
    line = {"type": "line", "line": {"color": "#666", "width": 1, "dash": "dash"}, "layer": "below"}
    layout = {
        "xaxis": x,
        "yaxis": y,
        "shapes": [line | _GUIDES[chart.guide]] if chart.guide else [],
        "height": 80 + 48 * len(chart.y_ticks) if chart.y_ticks else 300,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "color": "#333"},
        "showlegend": False,
        "hovermode": "closest",
    }
    return {"data": traces, "layout": layout}


def _axis(label: str) -> dict[str, Any]:
    title = {"text": label, "standoff": 8, "font": {"size": 12}}
    return {"title": title, "automargin": True, "gridcolor": "#e8e8e8", "zeroline": False}


def _logarithmic(columns: list[Numbers]) -> dict[str, Any]:
    """Plotly's own choice of ticks overlaps on a small chart."""
    values = np.concatenate(columns)
    if not (values > 0).any():
        return {}
    decades = np.ptp(np.log10(values[values > 0]))
    ticks = {"dtick": "D2" if decades < 2 else 1} if 0.7 < decades < 7 else {}
    return {
        "type": "log" if decades > 0.7 else "linear",
        "tickformat": ",~g",
        "minorloglabels": "complete",
    } | ticks


def _traces(chart: Chart, series: Series, colour: str) -> list[dict[str, Any]]:
    x, y = _listed(series.x), _listed(series.y)
    value = "%{y:.1%}" if chart.percent else "%{y:,.5~r}"
    where = "%{x:,.0f}" if chart.y_ticks else value if chart.x_ticks else value + " at %{x:,.4~r}"
    trace: dict[str, Any] = {
        "x": x,
        "y": y,
        "mode": {"curve": "lines" if len(x) > 1 else "markers", "joined": "lines+markers"}.get(
            series.style, "markers"
        ),
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, **_MARKERS.get(series.style, {})},
        "text": [*series.names] or [""] * len(x),
        "hovertemplate": f"<b>%{{fullData.name}}</b><br>{where} %{{text}}<extra></extra>",
    }
    if not series.bounds:
        return [trace]
    low, high = map(_listed, series.bounds)
    if series.style == "mean":
        bar = {"array": [high[0] - x[0]], "arrayminus": [x[0] - low[0]], "color": colour, "width": 0}
        return [trace | {"error_x": bar, "text": [f"({low[0]:,.0f} to {high[0]:,.0f})"]}]
    band = {"x": x + x[::-1], "y": low + high[::-1], "fill": "toself", "fillcolor": colour, "opacity": 0.16}
    return [band | {"mode": "none", "hoverinfo": "skip"}, trace]


def _listed(values: Numbers) -> list[Any]:
    return [float(f"{value:.7g}") if np.isfinite(value) else None for value in values]


def _inert(text: str) -> str:
    """Plotly reads some HTML tags in its labels."""
    return html.escape(text, quote=False)
