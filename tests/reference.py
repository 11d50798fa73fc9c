"""The rules in plain Python, for the kernels to match."""

import numpy as np


def slide(board, move):
    """The afterstate and the score gain."""
    result = np.array(board, np.uint8)
    gain = 0
    for line in (result.T, result.T[:, ::-1], result, result[:, ::-1])[move]:
        tiles, slid = [int(tile) for tile in line if tile], []
        while tiles:
            tile = tiles.pop(0)
            if tiles and tiles[0] == tile:
                tile = tiles.pop(0) + 1
                gain += 2**tile
            slid.append(tile)
        line[:] = slid + [0] * (len(line) - len(slid))
    return result, gain


def legal_slides(board):
    slides = {move: slide(board, move) for move in range(4)}
    return {move: (after, gain) for move, (after, gain) in slides.items() if (after != board).any()}


def spawns(board, four_chance=0.1):
    """Each board that a spawn can give, and its probability."""
    empty = np.argwhere(board == 0)
    for row, column in empty:
        for exponent, chance in ((1, 1 - four_chance), (2, four_chance)):
            spawned = board.copy()
            spawned[row, column] = exponent
            yield spawned, chance / len(empty)


def images(board):
    turned = [np.rot90(side, turns) for side in (board, board.T) for turns in range(4)]
    return [image for image in turned if image.shape == board.shape]


def random_boards(count, seed=0, largest=17, shape=(4, 4)):
    """Boards of every fullness, each with few distinct tiles so that merges are common."""
    random = np.random.default_rng(seed)
    low = random.integers(1, largest, (count, 1, 1))
    tiles = np.minimum(
        low + random.integers(0, random.integers(1, 9, (count, 1, 1)), (count, *shape)), largest
    )
    return (tiles * (random.random((count, *shape)) < random.uniform(0.2, 1.3, (count, 1, 1)))).astype(
        np.uint8
    )


def playable_boards(count, seed=0, largest=17, shape=(4, 4)):
    return np.array([board for board in random_boards(count, seed, largest, shape) if legal_slides(board)])
