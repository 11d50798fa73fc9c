"""Charts drawn by Matplotlib, at the width of a paper's column. The page shows the same SVG."""

import io
import math
import textwrap
import warnings
import zlib
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter
from PIL import Image

from twenty48.reports.chart_types import Chart, Forest, HeatMap, Lines, Series

WIDTH = 3.25  # inches

_LINE = 0.125  # inches of height for a line of text
_LETTERS = 52  # that fit across
_GREY = "#666666"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label is text, whatever dollar signs it holds
    "font.size": 7.5,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "legend.fontsize": 7,
    "pdf.fonttype": 42,  # many publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "twenty48",
}
_MARKERS: dict[str, dict[str, Any]] = {
    "curve": {"linewidth": 1.3},
    "points": {"marker": "o", "markersize": 3.5, "linestyle": "", "alpha": 0.55, "markeredgewidth": 0},
    "joined": {"marker": "o", "markersize": 3, "linewidth": 1.1},
    "mean": {"marker": "D", "markersize": 4.5, "markeredgecolor": "white", "markeredgewidth": 0.5},
    "published": {"marker": "*", "markersize": 10, "linestyle": "", "markeredgecolor": "white"},
}
_REFERENCE_DASHES = (":", "--")


def svg_id(label: str) -> str:
    """In the id of every SVG element that belongs to the arm with this label."""
    return f"arm{zlib.crc32(label.encode()):08x}"


def draw(chart: Chart) -> dict[str, bytes]:
    """By file suffix. A user's own Matplotlib style has no say."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Attempting to set identical")
        canvas = FigureCanvasAgg(figure := Figure(dpi=120, layout="constrained"))
        axes = figure.add_subplot()
        if isinstance(chart, Forest):
            height, legend = _draw_forest(axes, chart)
        elif isinstance(chart, HeatMap):
            height, legend = _draw_heat_map(axes, chart), {}
        else:
            height, legend = 2.1, _draw_lines(axes, chart)
        figure.set_size_inches(WIDTH, height + _add_legend(figure, legend))
        canvas.draw()
        figure.set_layout_engine("none")
        files = {"png": _png(np.asarray(canvas.buffer_rgba()))}
        for suffix, date in (("pdf", "CreationDate"), ("svg", "Date")):
            content = io.BytesIO()
            figure.savefig(content, format=suffix, metadata={date: None, "Title": chart.title})
            files[suffix] = content.getvalue()
    return files


def _png(pixels: np.ndarray) -> bytes:
    """A palette makes the file a third of the size, which matters for those that are committed."""
    image, content = Image.fromarray(pixels).convert("RGB"), io.BytesIO()
    image.quantize(method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(content, "PNG")
    return content.getvalue()


def _add_legend(figure: Figure, handles: dict[str, Line2D]) -> float:
    """Returns its height."""
    if not handles:
        return 0
    labels = [_wrapped(label, _LETTERS - 4) for label in handles]
    lengths = sorted(map(len, labels), reverse=True)
    across = max(n for n in (1, 2, 3, 4) if n == 1 or sum(lengths[:n]) + 6 * n <= _LETTERS + 6)
    figure.legend(
        [*handles.values()],
        labels,
        loc="outside lower center",
        ncols=across,
        columnspacing=1,
        handlelength=1.6,
        labelspacing=0.3,
    )
    return 0.1 + _LINE * math.ceil(sum(label.count("\n") + 1 for label in labels) / across)


def _draw_lines(axes: Axes, chart: Lines) -> dict[str, Line2D]:
    axes.set(xlabel=_wrapped(chart.x_label), ylabel=_wrapped(chart.y_label, 28))
    for number, series in enumerate(chart.series):
        _draw_series(axes, series, f"{svg_id(series.label)}-{number}")
    legend = {
        each.label: Line2D([], [], color=each.colour, linewidth=2.5) for each in chart.series if each.label
    }
    legend |= _add_references(axes.axhline, chart.references)
    if chart.log_y and any(np.max(series.y) > 0 for series in chart.series):
        axes.set_yscale("log", nonpositive="mask")
        axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        low, high = axes.get_ylim()
        if high < 10 * low:
            axes.set_yscale("linear")
    elif chart.percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    _shorten_numbers(axes)
    if chart.x_ticks:
        rotation = 45 if len(chart.x_ticks) > 6 else 0
        axes.set_xticks(list(chart.x_ticks), list(chart.x_ticks.values()), rotation=rotation)
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8, linestyle="--", zorder=1)
    return legend


def _draw_series(axes: Axes, series: Series, name: str) -> None:
    kind = "points" if series.style == "curve" and len(series.x) == 1 else series.style
    axes.plot(series.x, series.y, color=series.colour, gid=name, **_MARKERS[kind])
    if series.bounds and series.style == "joined":
        axes.vlines(series.x, *series.bounds, color=series.colour, linewidth=1.1)
    elif series.bounds:
        axes.fill_between(
            series.x, *series.bounds, color=series.colour, alpha=0.15, linewidth=0, gid=f"{name}-band"
        )


def _draw_forest(axes: Axes, chart: Forest) -> tuple[float, dict[str, Line2D]]:
    """Short labels stand beside their rows. Long ones stand above them, where they have the whole width."""
    are_short = max(len(row.label) for row in chart.rows) <= 16
    ticks: list[float] = []
    y, backing = 0.0, {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
    beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "fontsize": 7, "bbox": backing}
    for row in chart.rows:
        if are_short:
            ticks.append(y := y + (1.7 if ticks else 1.1))
            axes.text(1.02, y, row.remark, color=row.colour, va="center", **beside)
        else:
            label = _wrapped(row.label, _LETTERS - len(row.remark) - 2)
            axes.axhline(y + 0.75, color="#dddddd", linewidth=0.5)
            y += label.count("\n") + 2.4
            axes.text(0.005, y - 0.5, label, va="bottom", **beside)
            axes.text(0.995, y - 0.5, row.remark, ha="right", va="bottom", color=row.colour, **beside)
        axes.plot(row.points, [y] * len(row.points), color=row.colour, **_MARKERS["points"])
        axes.plot(row.value, y, color=row.colour, zorder=4, **_MARKERS["mean"])
        if row.interval:
            axes.hlines(y, *row.interval, color=row.colour, linewidth=1.2)
    legend = _add_references(axes.axvline, chart.references)
    if chart.zero:
        axes.axvline(0, color=_GREY, linewidth=0.8)
    if chart.margin:
        axes.axvspan(-chart.margin, chart.margin, color="#2456a6", alpha=0.1, linewidth=0)
    axes.set(xlabel=_wrapped(chart.x_label), ylim=(y + 0.8, 0.3))
    axes.set_yticks(ticks, [row.label for row in chart.rows[: len(ticks)]])
    axes.tick_params(left=False)
    axes.spines.left.set_visible(False)
    _shorten_numbers(axes)
    return 0.55 + _LINE * y, legend


def _draw_heat_map(axes: Axes, chart: HeatMap) -> float:
    mesh = axes.pcolormesh(
        np.ma.masked_invalid(chart.values), cmap="viridis", edgecolors="white", linewidth=0.5
    )
    low, high = mesh.get_clim()
    short, crowded = EngFormatter(sep="", places=0), len(chart.x_ticks) > 5
    for (row, column), value in np.ndenumerate(chart.values):
        if not np.isnan(value):
            text = short(value) if crowded and abs(value) >= 10_000 else format(value, chart.format)
            ink = "black" if value > low + 0.55 * (high - low) else "white"
            size = min(7.5, 46 / len(chart.x_ticks))
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, fontsize=size)
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, chart.x_ticks)) > 30 else {}
    axes.set_xticks(np.arange(len(chart.x_ticks)) + 0.5, [_cut(tick) for tick in chart.x_ticks], **slanted)
    axes.set_yticks(np.arange(len(chart.y_ticks)) + 0.5, [_cut(tick) for tick in chart.y_ticks])
    axes.set(xlabel=_wrapped(chart.x_label), ylabel=_wrapped(chart.y_label, 24))
    axes.set_title(_wrapped(chart.value_label, 40), fontsize=7.5)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    height = max(1.8, 0.8 + 0.25 * len(chart.y_ticks))
    return height + 0.3 if slanted else height


def _add_references(line: Any, references: dict[str, float] | None) -> dict[str, Line2D]:
    return {
        name: line(level, color=_GREY, linewidth=0.8, linestyle=dashes, zorder=1)
        for (name, level), dashes in zip((references or {}).items(), _REFERENCE_DASHES, strict=False)
    }


def _shorten_numbers(axes: Axes) -> None:
    if axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "linear" and np.abs(axis.get_view_interval()).max() >= 2000:
            axis.set_major_formatter(EngFormatter(sep=""))


def _wrapped(text: str, width: int = _LETTERS) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")


def _cut(text: str) -> str:
    return text if len(text) <= 16 else f"{text[:15]}…"
