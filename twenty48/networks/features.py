"""What networks compute from uint8 boards [N, 4, 4] before any weight, as tensor operations.

Each has a twin among the game's kernels, which stands in except in an export and with `kernels=false`.
Only operations that every ONNX runtime has are used, and float64 holds the sums that must be exact.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from twenty48.game import batch, downgrading, sparse
from twenty48.game import move_features as dense
from twenty48.game.boards import MAX_EXPONENT, tile_values
from twenty48.game.canonical import PULL_BY_SYMMETRY, canonical_symmetries
from twenty48.game.observations import CHANNELS
from twenty48.game.symmetry import CELL_ORDER
from twenty48.networks.kernels.switch import accelerated_feature

_TILES = MAX_EXPONENT + 2  # an afterstate may have merged two of the largest
_CELL_ORDER = CELL_ORDER.astype(np.int64)
_GRID = np.arange(16).reshape(4, 4)
_LINES = np.array([_GRID.T, _GRID.T[:, ::-1], _GRID, _GRID[:, ::-1]])  # of each move, from its wall on
_BACK = np.argsort(_LINES.reshape(4, 16)) + 16 * np.arange(4)[:, None]


def one_hot(boards: Tensor) -> Tensor:
    """bool [N, 16, 4, 4], a channel for each exponent. Larger tiles share the last one."""
    exponents = torch.arange(CHANNELS, device=boards.device)
    return boards.long().clamp(max=CHANNELS - 1)[:, None] == exponents[:, None, None]


def one_hot_patterns(boards: Tensor, canonical: bool) -> Tensor:
    """float32 [N, 656]: each cell's exponent, the step between each two neighbours, and each tile's rank."""
    ones = torch.zeros(boards.shape[0], sparse.FEATURES, device=boards.device)
    return ones.scatter(1, pattern_positions(boards, canonical).long(), 1)


def one_hot_bit_lengths(numbers: Tensor, classes: int) -> Tensor:
    """bool [..., classes]. Longer numbers share the last class."""
    lengths = torch.arange(classes, device=numbers.device)
    return _count(numbers[..., None] >= 2 ** lengths[:-1])[..., None] == lengths


@accelerated_feature(batch.afterstates)
def afterstates(boards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each move's board before the spawn [N, 4, 4, 4], its gain [N, 4], and whether it is legal [N, 4]."""
    cells = _cells(boards)
    codes = (cells[:, torch.from_numpy(_LINES)] * _TILES ** torch.arange(3, -1, -1)).sum(dim=3)
    slid, gains = (torch.from_numpy(table)[codes].long() for table in _slides())
    after = slid.flatten(1)[:, torch.from_numpy(_BACK)]
    return _boards(after), gains.sum(dim=2), _count(after != cells[:, None]) > 0


@accelerated_feature(batch.tile_sums)
def tile_sums(boards: Tensor) -> Tensor:
    return torch.from_numpy(tile_values(np.arange(_TILES)))[_cells(boards)].sum(dim=1)


@accelerated_feature(canonical_symmetries)
def symmetries(boards: Tensor) -> Tensor:
    """For each board, the symmetry that takes it to its canonical orientation."""
    cells = _cells(boards)
    images = cells[:, torch.from_numpy(_CELL_ORDER)]
    tiles = torch.from_numpy(2.0 ** np.arange(_TILES))[cells]
    halves = (images.unflatten(2, (2, 8)) * 32 ** torch.arange(8)).double().sum(dim=3)
    ranking = tiles @ torch.from_numpy(PULL_BY_SYMMETRY).double()
    for tie_break in (halves[..., 0], halves[..., 1]):
        ranking = (ranking == ranking.amax(dim=1, keepdim=True)) * (1 + tie_break)
    return (ranking == ranking.amax(dim=1, keepdim=True)).float().argmax(dim=1)


def turned(boards: Tensor, symmetries: Tensor) -> Tensor:
    """Each board under its symmetry."""
    return _boards(_cells(boards).gather(1, torch.from_numpy(_CELL_ORDER).to(boards.device)[symmetries]))


@accelerated_feature(downgrading.downgraded)
def downgraded(boards: Tensor, exponent: int) -> Tensor:
    """Halve every tile above the largest missing one, until none has `exponent` or none can be halved."""
    cells, exponents = _cells(boards), torch.arange(_TILES)
    for _ in range(MAX_EXPONENT + 1 - exponent):
        largest = cells.float().amax(dim=1, keepdim=True)
        missing = (exponents * (~_present(cells) & (exponents < largest))).float().amax(dim=1, keepdim=True)
        cells = cells - ((cells > missing) & (largest >= exponent) & (missing > 2)).long()
    return _boards(cells)


@accelerated_feature(sparse.sparse_features)
def pattern_positions(boards: Tensor, canonical: bool) -> Tensor:
    """[N, 56]: where `one_hot_patterns` has its ones."""
    cells = _cells(turned(boards, symmetries(boards)) if canonical else boards)
    first, second = cells[:, torch.from_numpy(sparse.PAIRS)].unbind(2)
    lone = 9 - 2 * (first > 0).long() - (second > 0).long()
    steps = torch.where(first * second > 0, 3 + (first - second).clamp(-3, 3), lone)
    ranks = _count(_present(cells)[:, None] & (torch.arange(_TILES) >= cells[..., None])) * (cells > 0)
    classes = [cells.clamp(max=sparse.EXPONENTS - 1), steps, ranks.clamp(max=sparse.RANKS - 1)]
    return torch.cat(classes, dim=1) + torch.from_numpy(sparse.STARTS)


@accelerated_feature(dense.move_features)
def move_features(boards: Tensor, published: bool) -> Tensor:
    """float32 [N, 4, 14], as `twenty48.game.move_features` lists them."""
    per_log, per_merges, per_sum = dense.SCALES[published]
    after, gains, legal = afterstates(boards)
    follow_ups = afterstates(after.flatten(0, 1))[1].view(-1, 4, 4)
    after = after.flatten(2).long()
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
    return torch.stack(features, dim=2) * legal[..., None]


@cache
def _slides() -> tuple[np.ndarray, np.ndarray]:
    """Every line after a slide to the left, and its gain, as the game has them."""
    boards = np.zeros((_TILES**4, 4, 4), np.uint8)
    boards[:, 0] = np.indices([_TILES] * 4).reshape(4, -1).T
    after = batch.afterstates(boards)
    return after.boards[:, 2, 0].copy(), after.gains[:, 2].copy()


def _cells(boards: Tensor) -> Tensor:
    """int64 [N, 16]."""
    return boards.flatten(1).long()


def _boards(cells: Tensor) -> Tensor:
    return cells.unflatten(-1, (4, 4)).to(torch.uint8)


def _present(cells: Tensor) -> Tensor:
    """bool [N, exponents]."""
    return _count(cells[:, None] == torch.arange(_TILES)[:, None]) > 0


def _count(truths: Tensor) -> Tensor:
    return truths.long().sum(dim=-1)
