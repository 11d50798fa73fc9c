"""Boards as people write them."""

import json
import re

import numpy as np

from twenty48.core.errors import InputError
from twenty48.evaluation.agent import playable_moves
from twenty48.game.boards import MAX_EXPONENT
from twenty48.game.settings import STANDARD, Game

_EMPTY = dict.fromkeys("0.-_", 0)
_VALUES = _EMPTY | {str(2**exponent): exponent for exponent in range(1, MAX_EXPONENT + 1)}
_VALUES |= {f"{word}.0": exponent for word, exponent in _VALUES.items() if word.isdigit()}
_EXPONENTS = _EMPTY | {letter: exponent for exponent, letter in enumerate("0123456789ABCDEFGH")}
_CELL = re.compile(r"""[^\s,/;|\[\]()"'`]+""")


def parse_board(text: str, game: Game = STANDARD) -> np.ndarray:
    """uint8 [rows, columns] of a position with a legal move, from tile values or exponent characters."""
    if game.cells == 16 and (match := re.fullmatch(r"\s*0[xX]([\da-fA-F_]{1,19})[uUlL]*\s*", text)):
        digits = match[1].replace("_", "").zfill(16)
        raise InputError(
            f"a bitboard can begin at either end: give {digits} if its first digit is the top left, "
            f"or {digits[::-1]} if its last is"
        )
    text = _from_saved_game(text) if "{" in text else _from_array(_from_drawing(text, game))
    words = _CELL.findall(text)
    lengths = [len(word) for word in words]
    # "1024 2048 4096 8192" is one row of values, not four rows of exponents.
    in_rows = lengths == [game.columns] * game.rows and not all(word in _VALUES for word in words)
    if in_rows or lengths == [game.cells]:
        cells = _looked_up("".join(words).upper(), _EXPONENTS, "an exponent character: use 0-9 and A-H")
    else:
        _check_shape(text, words, game)
        cells = _looked_up(words, _VALUES, "a tile: use 2, 4, 8 … 131072, and 0, . or - for an empty cell")
    # A tile is built in the cells that larger ones leave free, and n cells can build 2^(n + 1) at most.
    for larger, exponent in enumerate(sorted(cells, reverse=True)):
        if exponent > game.cells + 1 - larger:
            raise InputError(f"no game has room to build {larger + 1} tiles of {2**exponent} or more")
    board = np.array(cells, np.uint8).reshape(game.shape)
    playable_moves(board[None])
    return board


def _from_saved_game(text: str) -> str:
    """The `gameState` that the original browser game keeps in its local storage. It lists columns."""
    try:
        state = json.loads(text[text.index("{") : text.rindex("}") + 1].replace('\\"', '"'))
        rows = zip(*state["grid"]["cells"], strict=True)
        return "\n".join(" ".join(str(cell["value"]) if cell else "." for cell in row) for row in rows)
    except ValueError, KeyError, TypeError:
        raise InputError("a board in JSON should be the browser game's gameState, with grid.cells") from None


def _from_drawing(text: str, game: Game) -> str:
    """Without its borders, and with a dot in each blank cell."""
    bands: list[list[str]] = [[]]  # the lines between two rules
    for line in map(str.strip, re.sub("[│┃║]", "|", text).splitlines()):
        if re.fullmatch(r"[\s|+:=\-─-╿]*", line) and re.search(r"-{5}|--[+|]|===|[─-╿]", line):
            bands.append([])
        elif line:
            bands[-1].append(line)
    bands = [band for band in bands if band]
    if [len(band) for band in bands] == [1, game.rows]:  # the heading of a Markdown table
        bands = bands[1:]
    rows = bands if len(bands) == game.rows else [[line] for band in bands for line in band]
    cells = [
        [line[1:-1].split("|") if line.count("|") == game.columns + 1 else line.split("|") for line in row]
        for row in rows
    ]
    if len(rows) == game.rows and all(len(line) == game.columns for row in cells for line in row):
        return "\n".join(
            " ".join(" ".join(cell).strip() or "." for cell in zip(*row, strict=True)) for row in cells
        )
    return "\n".join(line for row in rows for line in row)


def _from_array(text: str) -> str:
    """A printed array of tile values or of exponents, as values. Plain lists hold values."""
    text, scalars = re.subn(r"\b(?:np|numpy)\.(?:u?int|float)\d+\(([^()]*)\)", r"\1", text)
    match = re.fullmatch(r"(?si)\s*([\w.]*(?:array|tensor)\()?(\[.*\])(?(1)[^\[\]]*\))\s*", text)
    if not match or ("," in text and not match[1] and not scalars):
        return text
    body = re.sub(r"\d+\.\d*(e[+-]\d\d)?", lambda number: f"{float(number[0]):g}", match[2])
    words = _CELL.findall(body)
    if not all(word in map(str, range(MAX_EXPONENT + 1)) for word in words):
        return body
    if not all(word in _VALUES for word in words):
        return re.sub(r"[1-9]\d*", lambda exponent: str(2 ** int(exponent[0])), body)
    if any(map(int, words)):
        characters = "".join(np.base_repr(int(word), 18) for word in words)
        raise InputError(
            f"this array may hold tiles or exponents: for tiles give {','.join(words)}, "
            f"and for exponents {characters}"
        )
    return body


def _check_shape(text: str, words: list[str], game: Game) -> None:
    if len(words) > 1:  # first, because a count that includes other words would mislead
        _looked_up([word for word in words if word[0].isalpha()], _VALUES, "a tile: give the cells alone")
    if len(words) == 1:
        raise InputError(
            f"a board needs {game.cells} exponent characters or tiles, not {len(words[0])} characters"
        )
    for separator in "\n/;|],":
        counts = [count for row in text.split(separator) if (count := len(_CELL.findall(row)))]
        if len(counts) == game.rows < len(words):
            for row, count in enumerate(counts, 1):
                if count != game.columns:
                    raise InputError(f"row {row} of the board needs {game.columns} cells, not {count}")
            return
    if len(words) != game.cells:
        raise InputError(
            f"a board needs {game.cells} cells in {game.rows} rows, not {len(words)}: the game is {game}"
        )


def _looked_up(cells: str | list[str], exponents: dict[str, int], expected: str) -> list[int]:
    for cell in cells:
        if cell not in exponents:
            raise InputError(f"{cell[:20]!r} on the board is not {expected}")
    return [exponents[cell] for cell in cells]
