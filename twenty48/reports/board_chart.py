"""A chart of boards."""

import textwrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from twenty48.game.boards import MOVES
from twenty48.game.render import FRAME_COLOUR, TILE_COLOURS, ink_colour
from twenty48.storage.judgement import Mistake

# In the widths of a board, three of which fit across.
_GAP, _HEADING, _CAPTION = 0.1, 0.2, 0.38


class WorstMoves(NamedTuple):
    title: str
    rows: dict[str, list[Mistake]]  # by arm

    def draw(self, axes: Axes) -> tuple[float, dict[str, Any]]:
        top = 0.0
        for label, mistakes in self.rows.items():
            rows, columns = np.shape(mistakes[0].board)
            cell = 1 / max(rows, columns)
            axes.text(0, top + _HEADING - 0.05, textwrap.shorten(label, 56, placeholder="…"), fontsize=7.5)
            top += _HEADING
            for number, each in enumerate(mistakes):
                left = number * (1 + _GAP)
                _draw_board(axes, np.array(each.board), left, top, cell)
                words = f"{MOVES[each.played].lower()}, not {MOVES[each.best].lower()}\n{each.regret:,.1f}"
                axes.text(left, top + rows * cell + 0.04, words, va="top", fontsize=7)
            top += rows * cell + _CAPTION
        axes.set(xlim=(-0.02, 3.02 + 2 * _GAP), ylim=(top, 0), aspect="equal")
        axes.set_axis_off()
        return top, {}


def _draw_board(axes: Axes, board: np.ndarray, left: float, top: float, cell: float) -> None:
    for (row, column), exponent in np.ndenumerate(board):
        x, y, text = left + column * cell, top + row * cell, str(2**exponent) if exponent else ""
        corners = [x, x + cell, x + cell, x], [y, y, y + cell, y + cell]
        axes.fill(*corners, facecolor=TILE_COLOURS[exponent], edgecolor=FRAME_COLOUR, linewidth=1)
        size = cell * min(28, 90 / max(len(text), 1))
        axes.text(
            x + cell / 2,
            y + cell / 2,
            text,
            ha="center",
            va="center",
            color=ink_colour(exponent),
            fontsize=size,
        )
