"""Charts drawn by Matplotlib, at the width of a paper's column. The page shows the same SVG."""

import io
import math
import textwrap
import warnings
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Sheet
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter
from PIL import Image

from twenty48.reports.board_chart import WorstMoves

Numbers = Sequence[float] | np.ndarray
Legend = dict[str, Line2D]

_WIDTH = 3.25  # inches
_LINE = 0.125  # inches of height for a line of text
_LETTERS = 52  # that fit across
_GREY = "#666666"
_BAND_ROOM = 0.15  # of the height that the curves take, above and below
_STYLE = Path(__file__).with_name("paper.mplstyle")
_MARKERS: dict[str, dict[str, Any]] = {
    "curve": {"linewidth": 1.3},
    "steps": {"linewidth": 1.3, "drawstyle": "steps-post"},
    "points": {"marker": "o", "markersize": 3.5, "linestyle": "", "alpha": 0.55, "markeredgewidth": 0},
    "joined": {"marker": "o", "markersize": 3, "linewidth": 1.1},
    "mean": {"marker": "D", "markersize": 4.5, "markeredgecolor": "white", "markeredgewidth": 0.5},
    "published": {"marker": "*", "markersize": 10, "linestyle": "", "markeredgecolor": "white"},
}


class Series(NamedTuple):
    label: str
    colour: str
    style: Literal["curve", "steps", "joined", "published"]
    x: Numbers
    y: Numbers
    bounds: tuple[Numbers, Numbers] | None = None  # a band around a curve, or bars on joined points

    def draw(self, axes: Axes, name: str) -> None:
        kind = "points" if self.style == "curve" and len(self.x) == 1 else self.style
        axes.plot(self.x, self.y, color=self.colour, gid=name, **_MARKERS[kind])
        if self.bounds and self.style == "joined":
            axes.vlines(self.x, *self.bounds, color=self.colour, linewidth=1.1)

    def draw_band(self, axes: Axes, name: str, limits: tuple[float, float]) -> None:
        if self.bounds and self.style == "curve":
            low, high = (np.clip(each, *limits) for each in self.bounds)
            axes.fill_between(self.x, low, high, color=self.colour, alpha=0.15, lw=0, gid=f"{name}-band")


class Lines(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    references: dict[str, float] | None = None  # levels of y, by name
    y_scale: Literal["linear", "log", "percent", "reliability"] = "linear"
    x_ticks: dict[float, str] | None = None
    log_x: bool = False

    def draw(self, axes: Axes) -> tuple[float, Legend]:
        axes.set(xlabel=_wrapped(self.x_label), ylabel=_wrapped(self.y_label, 28))
        for number, series in enumerate(self.series):
            series.draw(axes, f"{svg_id(series.label)}-{number}")
        legend = {each.label: Line2D([], [], color=each.colour, lw=2.5) for each in self.series if each.label}
        legend |= _add_references(axes.axhline, self.references)
        if self.y_scale == "log" and any(np.max(series.y) > 0 for series in self.series):
            axes.set_yscale("log", nonpositive="mask")
            axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
            low, high = axes.get_ylim()
            if high < 10 * low:
                axes.set_yscale("linear")
        self._draw_bands(axes)
        if self.y_scale in ("percent", "reliability"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if self.y_scale == "reliability":
            axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8, linestyle="--", zorder=1)
        if self.log_x:
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        _shorten_numbers(axes)
        if ticks := self.x_ticks:
            axes.set_xticks([*ticks], [*ticks.values()], rotation=45 if len(ticks) > 6 else 0)
        return 2.1, legend

    def _draw_bands(self, axes: Axes) -> None:
        """They widen the axis only a little, since those of two or three seeds would flatten the curves."""
        scale = axes.yaxis.get_transform()
        low, high = scale.transform(np.array(axes.get_ylim()))
        room = _BAND_ROOM * (high - low)
        lowest, highest = scale.inverted().transform(np.array([low - room, high + room]))
        for number, series in enumerate(self.series):
            series.draw_band(axes, f"{svg_id(series.label)}-{number}", (lowest, highest))
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, lowest), min(high, highest))


class Row(NamedTuple):
    label: str
    colour: str
    value: float
    interval: tuple[float, float] | None
    points: Numbers = ()
    remark: str = ""


class Forest(NamedTuple):
    """An estimate and its interval in each row."""

    title: str
    x_label: str
    rows: list[Row]
    references: dict[str, float] | None = None
    margin: float | None = None  # a band around a line at zero. None draws neither

    def draw(self, axes: Axes) -> tuple[float, Legend]:
        """Short labels stand beside their rows. Long ones need the whole width above them."""
        are_short = max(len(row.label) for row in self.rows) <= 16
        ticks: list[float] = []
        y, backing = 0.0, {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
        beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "fontsize": 7, "bbox": backing}
        for row in self.rows:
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
        legend = _add_references(axes.axvline, self.references)
        if self.margin is not None:
            axes.axvline(0, color=_GREY, linewidth=0.8)
            axes.axvspan(-self.margin, self.margin, color="#2456a6", alpha=0.1, linewidth=0)
        axes.set(xlabel=_wrapped(self.x_label), ylim=(y + 0.8, 0.3))
        axes.set_yticks(ticks, [row.label for row in self.rows[: len(ticks)]])
        axes.tick_params(left=False)
        axes.spines.left.set_visible(False)
        _shorten_numbers(axes)
        return 0.55 + _LINE * y, legend


class HeatMap(NamedTuple):
    title: str
    x_label: str
    y_label: str
    value_label: str
    x_ticks: list[str]
    y_ticks: list[str]
    values: np.ndarray  # [y, x], NaN where a cell is missing
    format: str

    def draw(self, axes: Axes) -> tuple[float, Legend]:
        mesh = axes.pcolormesh(self.values, cmap="viridis", edgecolors="white", linewidth=0.5)
        short, crowded = EngFormatter(sep="", places=0), len(self.x_ticks) > 5
        size, pale_from = min(7.5, 46 / len(self.x_ticks)), np.interp(0.55, (0, 1), mesh.get_clim())
        for (row, column), value in np.ma.ndenumerate(np.ma.masked_invalid(self.values)):
            text = short(value) if crowded and abs(value) >= 10_000 else format(value, self.format)
            ink = "black" if value > pale_from else "white"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, fontsize=size)
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, self.x_ticks)) > 30 else {}
        axes.set_xticks(np.arange(len(self.x_ticks)) + 0.5, [*map(_cut, self.x_ticks)], **slanted)
        axes.set_yticks(np.arange(len(self.y_ticks)) + 0.5, [*map(_cut, self.y_ticks)])
        axes.set(xlabel=_wrapped(self.x_label), ylabel=_wrapped(self.y_label, 24), frame_on=False)
        axes.set_title(_wrapped(self.value_label, 40), fontsize=7.5)
        axes.tick_params(length=0, gridOn=False)
        return max(1.8, 0.8 + 0.25 * len(self.y_ticks)) + (0.3 if slanted else 0), {}


# Each draws itself, and returns its height in inches and the entries of its legend.
Chart = Lines | Forest | HeatMap | WorstMoves


class Figure(NamedTuple):
    title: str
    caption: str
    charts: dict[str, Chart]  # by file name
    declared: bool = False  # it shows a learner's own metrics, or a judge's


def svg_id(label: str) -> str:
    """In the id of every SVG element that belongs to the arm with this label."""
    return f"arm{zlib.crc32(label.encode()):08x}"


def draw(chart: Chart) -> dict[str, bytes]:
    """By file suffix. A user's own Matplotlib style has no say."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Attempting to set identical")
        canvas = FigureCanvasAgg(sheet := Sheet(dpi=120, layout="constrained"))
        height, legend = chart.draw(sheet.add_subplot())
        sheet.set_size_inches(_WIDTH, height + (_add_legend(sheet, legend) if legend else 0))
        canvas.draw()
        sheet.set_layout_engine("none")
        files = {suffix: io.BytesIO() for suffix in ("png", "pdf", "svg")}
        # A palette makes the file a third of the size, which matters for those that are committed.
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        image.quantize(method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(files["png"], "PNG")
        for suffix, date in (("pdf", "CreationDate"), ("svg", "Date")):
            sheet.savefig(files[suffix], format=suffix, metadata={date: None, "Title": chart.title})
    return {suffix: content.getvalue() for suffix, content in files.items()}


def _add_legend(sheet: Sheet, handles: Legend) -> float:
    """Returns its height."""
    labels = [_wrapped(label, _LETTERS - 4) for label in handles]
    lengths = sorted(map(len, labels), reverse=True)
    across = max(n for n in (1, 2, 3, 4) if n == 1 or sum(lengths[:n]) + 6 * n <= _LETTERS + 6)
    sheet.legend([*handles.values()], labels, loc="outside lower center", ncols=across)
    return 0.1 + _LINE * math.ceil(sum(label.count("\n") + 1 for label in labels) / across)


def _add_references(line: Callable[..., Line2D], references: dict[str, float] | None) -> Legend:
    return {
        name: line(level, color=_GREY, linewidth=0.8, linestyle=dashes, zorder=1)
        for (name, level), dashes in zip((references or {}).items(), (":", "--"), strict=False)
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
