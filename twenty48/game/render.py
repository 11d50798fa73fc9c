"""A board as text and as a picture."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from twenty48.game.boards import as_board, tile_values

# By exponent.
TILE_COLOURS = (
    *("#cdc1b4", "#eee4da", "#ede0c8", "#f2b179", "#f59563", "#f67c5f", "#f65e3b", "#edcf72", "#edcc61"),
    *("#edc850", "#edc53f", "#edc22e", "#5fb878", "#3a9d8f", "#3f7fbf", "#6a5acd", "#8e44ad", "#3c3a32"),
)
FRAME_COLOUR = "#bbada0"


def ink_colour(exponent: int) -> str:
    return "#776e65" if exponent <= 2 else "#f9f6f2"


def board_text(board: ArrayLike) -> str:
    """A line of tile values for each row, with a dot for an empty cell."""
    return "\n".join("".join(f"{tile or '.':>7}" for tile in row) for row in tile_values(as_board(board)))


def board_image(board: ArrayLike, *, cell: int = 80) -> np.ndarray:
    """uint8 [H, W, 3]. `cell` is the pixels from one tile to the next."""
    gap, exponents = cell // 10, as_board(board)
    rows, columns = exponents.shape
    image = Image.new("RGB", (columns * cell + gap, rows * cell + gap), FRAME_COLOUR)
    for (row, column), exponent in np.ndenumerate(exponents):
        image.paste(_tile(int(exponent), cell - gap), (column * cell + gap, row * cell + gap))
    return np.array(image)


@cache
def _tile(exponent: int, size: int) -> Image.Image:
    tile = Image.new("RGB", (size, size), FRAME_COLOUR)
    draw = ImageDraw.Draw(tile)
    draw.rounded_rectangle((0, 0, size - 1, size - 1), size // 12, TILE_COLOURS[exponent])
    if exponent:
        label = str(2**exponent)
        font = ImageFont.load_default(size * min(0.5, 1.4 / len(label)))
        draw.text((size / 2, size / 2), label, ink_colour(exponent), font, anchor="mm")
    return tile
