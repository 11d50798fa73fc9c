"""Charts as small PNG files, drawn by Matplotlib."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import figure as mpl_figure
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image

from twenty48.reports.arms import Arm
from twenty48.reports.charts import Chart, Figure, Series

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label is text, whatever dollar signs it holds
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
_MARKERS: dict[str, dict[str, Any]] = {
    "curve": {"linewidth": 1.6},
    "points": {"marker": "o", "markersize": 4.5, "linestyle": "", "alpha": 0.65},
    "joined": {"marker": "o", "markersize": 4, "linewidth": 1.4},
    "mean": {"marker": "D", "markersize": 6, "linestyle": ""},
    "published": {"marker": "*", "markersize": 12, "linestyle": "", "markeredgecolor": "white"},
}


def write_figure(figure: Figure, colours: dict[Arm, str], path: Path) -> None:
    charts, named_rows = figure.charts, figure.charts[0].y_ticks
    arms = [] if named_rows else list(dict.fromkeys(s.arm for chart in charts for s in chart.series))
    labels = [textwrap.fill(arm.label, 90) for arm in arms]
    columns = min(2, len(charts))
    rows = -(-len(charts) // columns)
    across = max(1, min(6, 55 * columns // (8 + max(map(len, labels), default=0))))
    height = 1.1 + 0.45 * len(named_rows) if named_rows else 3.1 * rows + 0.22 * -(-len(arms) // across)
    with mpl.rc_context(_STYLE):
        canvas = FigureCanvasAgg(mpl_figure.Figure((1.4 + 4.2 * columns, height), 110, layout="constrained"))
        for i, chart in enumerate(charts):
            axes = canvas.figure.add_subplot(rows, columns, i + 1)
            _draw_chart(axes, chart, colours)
            axes.tick_params(labelleft=not (named_rows and i))
        if arms:
            handles = [Line2D([], [], color=colours[arm], linewidth=3) for arm in arms]
            canvas.figure.legend(handles, labels, loc="outside lower center", ncols=across)
        canvas.draw()
    # A palette makes the file a third of the size, which matters for those that are committed.
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path)


def _draw_chart(axes: Axes, chart: Chart, colours: dict[Arm, str]) -> None:
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    for series in chart.series:
        _draw_series(axes, series, colours[series.arm])
    if chart.log_y and any(np.max(series.y) > 0 for series in chart.series):
        axes.set_yscale("log", nonpositive="mask")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelleft=False)
    elif chart.percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "linear" and np.abs(axis.get_view_interval()).max() >= 2000:
            axis.set_major_formatter(EngFormatter(sep=""))
    if chart.x_ticks:
        axes.set_xticks(range(len(chart.x_ticks)), chart.x_ticks)
        axes.set_ylim(bottom=0)
    if chart.y_ticks:
        axes.set_yticks(range(len(chart.y_ticks)), [textwrap.fill(tick, 32) for tick in chart.y_ticks])
        axes.set_ylim(len(chart.y_ticks) - 0.4, -0.5)
    if chart.guide == "zero":
        axes.axvline(0, color="#666666", linewidth=1, linestyle="--")
    elif chart.guide == "diagonal":
        axes.plot([0, 1], [0, 1], color="#666666", linewidth=1, linestyle="--", zorder=1)


def _draw_series(axes: Axes, series: Series, colour: str) -> None:
    style = "points" if series.style == "curve" and len(series.x) == 1 else series.style
    axes.plot(series.x, series.y, color=colour, **_MARKERS[style])
    if series.bounds and series.style == "mean":
        axes.hlines(series.y, *series.bounds, color=colour, linewidth=2)
    elif series.bounds:
        axes.fill_between(series.x, *series.bounds, color=colour, alpha=0.16, linewidth=0)
