"""What a table solves, and how large that makes it."""

from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from twenty48.core.settings import Settings, Whole
from twenty48.evaluation.objective import Tile

MOST_TABLES = 8  # of one agent
MOST_LAYOUTS = 16
_FEWEST_FREE, _MOST_FREE = 2, 12


def _drawn(text: str) -> str:
    rows = text.replace("/", " ").split()
    if len(rows) > 4 or any(len(row) != 4 or {*row} - {*"#."} for row in rows):
        raise ValueError("should be up to four rows of four cells, # for a large tile, as in '###./###.'")
    return "/".join([*rows, *["...."] * (4 - len(rows))])


Layout = Annotated[str, AfterValidator(_drawn)]


class Formation(Settings):
    """Where the large tiles may lie. A move that puts them anywhere else counts as a loss."""

    layouts: Annotated[list[Layout], Field(min_length=1, max_length=MOST_LAYOUTS)]
    images: bool  # they may also move onto a rotation or a reflection of a layout

    @model_validator(mode="after")
    def _alike(self) -> Self:
        if len({layout.count("#") for layout in self.layouts}) > 1:
            raise ValueError("every layout should have as many large tiles as the first")
        if len({*self.layouts}) < len(self.layouts):
            raise ValueError("should give each layout once")
        if not _FEWEST_FREE <= self.free <= _MOST_FREE:
            raise ValueError(f"should leave {_FEWEST_FREE} to {_MOST_FREE} cells free, not {self.free}")
        return self

    @property
    def free(self) -> int:
        return self.layouts[0].count(".")

    @property
    def large(self) -> np.ndarray:
        """bool [layouts, 16]"""
        return np.array([[cell == "#" for cell in layout.replace("/", "")] for layout in self.layouts])


class Goal(Settings):
    goal: Annotated[Tile, Field(ge=8, le=1024)]
    slack: Annotated[Whole, Field(le=512)]  # the free tiles may add up to this much more than the goal


class Endgame(Goal):
    formation: Formation

    @property
    def exponent(self) -> int:
        return self.goal.bit_length() - 1

    @property
    def layers(self) -> int:
        """Layer n holds the positions whose free tiles add up to 2n."""
        return (self.goal + self.slack) // 2 + 1

    @property
    def half_sizes(self) -> tuple[int, int]:
        """The free cells, in row order, are indexed as two halves."""
        free = self.formation.free
        return free // 2, free - free // 2

    @property
    def layer_sizes(self) -> np.ndarray:
        counts = np.zeros(self.layers, np.int64)
        counts[0] = len(self.formation.layouts)
        one_cell = np.bincount(2 ** np.arange(self.exponent) // 2)
        for _ in range(self.formation.free):
            counts = np.convolve(counts, one_cell)[: self.layers]
        return counts

    @property
    def layer_starts(self) -> np.ndarray:
        """Positions in the table, and then its size."""
        return np.r_[0, np.cumsum(self.layer_sizes)]

    @property
    def size(self) -> int:
        return int(self.layer_sizes.sum())

    @property
    def bytes(self) -> int:
        return 2 * self.size
