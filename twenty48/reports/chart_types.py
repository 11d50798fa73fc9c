"""Charts as data. charts.py says what they show, and drawing.py how they look."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

Numbers = Sequence[float] | np.ndarray
Interval = tuple[float, float] | None


class Series(NamedTuple):
    label: str
    colour: str
    style: Literal["curve", "points", "joined", "published"]
    x: Numbers
    y: Numbers
    bounds: tuple[Numbers, Numbers] | None = None  # a band around a curve, or bars on joined points


class Lines(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    x_ticks: dict[float, str] | None = None
    log_x: bool = False
    log_y: bool = False
    percent: bool = False  # y is a share
    diagonal: bool = False
    references: dict[str, float] | None = None  # levels of y, by name

    @property
    def is_empty(self) -> bool:
        return not self.series


class Row(NamedTuple):
    label: str
    colour: str
    value: float
    interval: Interval
    points: Numbers = ()
    remark: str = ""


class Forest(NamedTuple):
    """An estimate and its interval in each row."""

    title: str
    x_label: str
    rows: list[Row]
    zero: bool = False
    margin: float | None = None
    references: dict[str, float] | None = None

    @property
    def is_empty(self) -> bool:
        return not self.rows


class HeatMap(NamedTuple):
    title: str
    value_label: str
    x_label: str
    y_label: str
    x_ticks: list[str]
    y_ticks: list[str]
    values: np.ndarray  # [y, x], NaN where a cell is missing
    format: str

    @property
    def is_empty(self) -> bool:
        return not self.values.size


Chart = Lines | Forest | HeatMap


class Figure(NamedTuple):
    title: str
    caption: str
    charts: Mapping[str, Chart]  # by file name
    declared: bool = False  # it shows a learner's own metrics
