"""What networks take from the game's kernels, as tensor operations that can be exported.

Boards are int64 cells [N, 16]. Only operations that every ONNX runtime has are used, and float64 holds the
sums that must be exact.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from twenty48.game import batch, sparse
from twenty48.game.boards import MAX_EXPONENT
from twenty48.game.canonical import PULL_BY_SYMMETRY
from twenty48.game.move_features import SCALES
from twenty48.game.observations import CHANNELS
from twenty48.game.symmetry import CELL_ORDER

_TILES = MAX_EXPONENT + 1
_GRID = np.arange(16).reshape(4, 4)
_LINES = np.array([_GRID.T, _GRID.T[:, ::-1], _GRID, _GRID[:, ::-1]])  # of each move, from its wall on
_BACK = np.argsort(_LINES.reshape(4, 16)) + 16 * np.arange(4)[:, None]


@cache
def _slides() -> tuple[np.ndarray, np.ndarray]:
    """Every line after a slide to the left, and its gain, as the kernel has them."""
    boards = np.zeros((_TILES**4, 4, 4), np.uint8)
    boards[:, 0] = np.indices([_TILES] * 4).reshape(4, -1).T
    after = batch.afterstates(boards)
    return after.boards[:, 2, 0].clip(max=MAX_EXPONENT), after.gains[:, 2].copy()


def afterstates(cells: Tensor) -> tuple[Tensor, Tensor]:
    """Cells [N, 4, 16] and gains [N, 4]."""
    lines = cells[:, torch.from_numpy(_LINES)]
    codes = (lines * _TILES ** torch.arange(3, -1, -1)).sum(dim=3)
    slid, gains = (torch.from_numpy(table)[codes].long() for table in _slides())
    return slid.flatten(1)[:, torch.from_numpy(_BACK)], gains.sum(dim=2)


def legal_moves(cells: Tensor) -> Tensor:
    return _count(afterstates(cells)[0] != cells[:, None]) > 0


def canonical(cells: Tensor) -> tuple[Tensor, Tensor]:
    """The cells in their canonical orientation, and its symmetry."""
    images = cells[:, torch.from_numpy(CELL_ORDER.astype(np.int64))]
    tiles = torch.from_numpy(2.0 ** np.arange(_TILES))[cells]
    halves = (images.unflatten(2, (2, 8)) * 32 ** torch.arange(8)).double().sum(dim=3)
    ranking = tiles @ torch.from_numpy(PULL_BY_SYMMETRY).double()
    for tie_break in (halves[..., 0], halves[..., 1]):
        ranking = (ranking == ranking.amax(dim=1, keepdim=True)) * (1 + tie_break)
    symmetries = (ranking == ranking.amax(dim=1, keepdim=True)).float().argmax(dim=1)
    return cells.gather(1, torch.from_numpy(CELL_ORDER.astype(np.int64))[symmetries]), symmetries


def downgraded(cells: Tensor, exponent: int) -> Tensor:
    exponents = torch.arange(_TILES)
    for _ in range(_TILES - exponent):
        largest = cells.float().amax(dim=1, keepdim=True)
        missing = (exponents * (~_present(cells) & (exponents < largest))).float().amax(dim=1, keepdim=True)
        cells = cells - ((cells > missing) & (largest >= exponent) & (missing > 2)).long()
    return cells


def one_hot(cells: Tensor) -> Tensor:
    planes = cells.clamp(max=CHANNELS - 1)[:, None] == torch.arange(CHANNELS)[:, None]
    return planes.float().unflatten(2, (4, 4))


def sparse_features(cells: Tensor) -> Tensor:
    """The ones themselves: float32 [N, FEATURES]."""
    first, second = cells[:, torch.from_numpy(sparse.PAIRS)].unbind(2)
    lone = 9 - 2 * (first > 0).long() - (second > 0).long()
    steps = torch.where(first * second > 0, 3 + (first - second).clamp(-3, 3), lone)
    ranks = _count(_present(cells)[:, None] & (torch.arange(_TILES) >= cells[..., None])) * (cells > 0)
    classes = ((cells, sparse.EXPONENTS), (steps, sparse.STEPS), (ranks, sparse.RANKS))
    ones = [each.clamp(max=count - 1)[..., None] == torch.arange(count) for each, count in classes]
    return torch.cat([each.float().flatten(1) for each in ones], dim=1)


def move_features(cells: Tensor, published: bool) -> Tensor:
    per_log, per_merges, per_sum = SCALES[published]
    after, gains = afterstates(cells)
    follow_ups = afterstates(after.flatten(0, 1))[1].view(-1, 4, 4)
    tiles = after.float()
    lines = tiles[..., torch.from_numpy(_LINES[[2, 0]])]  # [N, move, rows or columns, line, cell]
    steps, paired = lines[..., 1:] - lines[..., :-1], lines[..., 1:] * lines[..., :-1] > 0
    if published:
        rising, falling = steps.relu().sum(dim=4), (-steps).relu().sum(dim=4)
        ordered = torch.maximum(rising, falling).clamp(min=1) / (rising + falling).clamp(min=1)
    else:
        ordered = torch.maximum(_count(steps >= 0), _count(steps <= 0)) / 3
    roughness, largest = (steps.abs() * paired).flatten(2).sum(dim=2) / 24, tiles.amax(dim=2)
    features = [
        torch.ones_like(largest),
        gains.float().log1p() / per_log,
        _count(after == 0) / 16,
        largest / 17,
        (tiles[..., [0, 3, 12, 15]].amax(dim=2) == largest).float(),
        *ordered.mean(dim=3).unbind(2),
        -roughness / 17 if published else 1 / (1 + roughness),
        _count((paired & (steps == 0)).flatten(2)) / per_merges,
        tiles.sum(dim=2) / per_sum,
        *(follow_ups.float().log1p() / per_log).unbind(2),
    ]
    return torch.stack(features, dim=2) * (_count(after != cells[:, None]) > 0)[..., None]


def _present(cells: Tensor) -> Tensor:
    """bool [N, exponents]."""
    return _count(cells[:, None] == torch.arange(_TILES)[:, None]) > 0


def _count(truths: Tensor) -> Tensor:
    return truths.long().sum(dim=-1)
