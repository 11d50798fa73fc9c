import json

import numpy as np
import pytest

from twenty48.commands.terminal.positions import parse_board
from twenty48.core.errors import InputError

TILES = np.array([[131072, 1024, 4, 2], [0, 0, 0, 2], [0, 0, 0, 0], [0, 0, 8, 0]])
COLUMNS = [
    [{"position": {"x": x, "y": y}, "value": tile} if tile else None for y, tile in enumerate(column)]
    for x, column in enumerate(TILES.T.tolist())
]
SAVED_GAME = json.dumps({"grid": {"size": 4, "cells": COLUMNS}, "score": 20, "over": False})


@pytest.mark.parametrize(
    "text",
    [
        "131072 1024 4 2 / . . . 2 / 0 0 0 0 / - - 8 -",
        "131072,1024,4,2/0,0,0,2/0,0,0,0/0,0,8,0",
        "131072 1024 4 2, . . . 2, . . . ., . . 8 .",
        "131072/1024/4/2/0/0/0/2/0/0/0/0/0/0/8/0",
        "131072 1024 4 2 0 0 0 2 0 0 0 0 0 0 8 0",
        "  131072 1024 4 2\n  . . . 2\n  . . . .\n  . . 8 .\n",
        "[[131072, 1024, 4, 2], [0, 0, 0, 2], [0, 0, 0, 0], [0, 0, 8, 0]]",
        "HA21000100000030",
        "HA21\n---1\n----\n--3-",
        "+---+\n| | | | |\n|131072|1024|4|2|\n+---+\n| | | |2|\n| | | | |\n+---+\n"
        "| | | | |\n+---+\n| | |8| |\n| | | | |",
        "array([[1.31072e+05, 1.024e+03, 4., 2.], [0., 0., 0., 2.], [0., 0., 0., 0.], [0., 0., 8., 0.]])",
        "+---+\n|131072|1024|4|2|\n+---+---+\n|  |  |  | 2|\n| | | | |\n| | |8| |\n+---+---+",
        "┌───┬───┐\n│ 131072 │ 1024 │ 4 │ 2 │\n├───┼───┤\n│ │ │ │ 2 │\n│ │ │ │ │\n│ │ │ 8 │ │\n└───┴───┘",
        "| | | | |\n|---|:-:|---|---|\n|131072|1024|4|2|\n||||2|\n|||||\n|||8||",
        "array([[17, 10,  2,  1],\n [0, 0, 0, 1],\n [0, 0, 0, 0],\n [0, 0, 3, 0]], dtype=uint8)",
        "tensor([[131072., 1024., 4., 2.], [0., 0., 0., 2.], [0., 0., 0., 0.], [0., 0., 8., 0.]])",
        "[[17 10  2  1]\n [ 0  0  0  1]\n [ 0  0  0  0]\n [ 0  0  3  0]]",
        "ha21/...1/..../..3.",
        "Array([[17, 10,  2,  1],\n [0, 0, 0, 1],\n [0, 0, 0, 0],\n [0, 0, 3, 0]], dtype=int32)",
        repr(TILES.ravel()),
        "[17 10  2  1  0  0  0  1  0  0  0  0  0  0  3  0]",
        str([list(row) for row in TILES]),
        f"```\n{TILES.astype(float).tolist()}\n```",
        str(TILES.astype(str).tolist()),
        SAVED_GAME,
        repr(SAVED_GAME),
        json.dumps(SAVED_GAME),
    ],
)
def test_boards_as_people_write_them(text):
    assert parse_board(text).tolist() == [[17, 10, 2, 1], [0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 3, 0]]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "16 cells in 4 rows, not 0"),
        ("1024 2048 4096 8192", "16 cells in 4 rows, not 4"),
        ("2 2 2 / 2 2 2 2 2 / . . . . / . . . .", "row 1 of the board needs 4 cells, not 3"),
        ("123400010000000", "not 15 characters"),
        ("12340001000000Z0", "'Z' on the board is not an exponent character"),
        *((tile + " 2" * 15, f"'{tile}' on the board is not a tile") for tile in ("1", "3", "-2", "262144")),
        ("HH10000000000000", "no game has room to build 2 tiles of 131072"),
        ("GGG1000000000000", "no game has room to build 3 tiles of 65536"),
        ("0x21", "give 0000000000000021 if its first digit is the top left, or 1200000000000000"),
        (f"array({[[2, 4, 0, 16]] * 4})", "tiles or exponents.* 240G240G"),
        ("[[2 4 2 0]" + " [0 0 0 0]" * 3 + "]", "tiles or exponents"),
        (str([[2, 4, 8, 6]] * 4), "'6' on the board is not a tile"),
        (f"array({[[1.6, 0, 0, 0]] * 4})", "'1.6' on the board is not a tile"),
        ('{"board": [2, 4]}', "the browser game's gameState"),
        (f"board = {TILES.tolist()}", "'board' on the board is not a tile"),
        ("0" * 16, "there are no tiles"),
        ("1212212112122121", "the game is over"),
    ],
)
def test_impossible_boards_are_refused_with_the_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_board(text)


def test_the_fullest_board_that_can_still_move_is_accepted():
    assert parse_board("HGFEDCBA98765422").max() == 17
