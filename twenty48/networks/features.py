"""What networks compute from uint8 boards [N, rows, columns] before any weight, as tensor operations.

Each has a twin among the game's kernels, which stands in on a CPU, except in an export or if they are off.
Only operations that every ONNX runtime has are used, and float64 holds the sums that must be exact.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from twenty48.game import batch, downgrading, sparse
from twenty48.game import move_features as dense
from twenty48.game.boards import MAX_EXPONENT, tile_values
from twenty48.game.canonical import PULL, canonical_symmetries
from twenty48.game.grid import lanes_of
from twenty48.game.observations import CHANNELS
from twenty48.game.settings import Shape
from twenty48.game.symmetry import LANE_ORDERS, TRANSFORMED_MOVE
from twenty48.networks.kernels.switch import accelerated_feature

_TILES = MAX_EXPONENT + 2  # an afterstate may have merged two of the largest
_EXPONENTS, _BITS = np.arange(_TILES), np.arange(2 * _TILES)
_VALUES, _POWERS = tile_values(_EXPONENTS), 2.0**_EXPONENTS
_LINE_PLACES = _TILES ** np.arange(3, -1, -1)
_SCORE_WITHIN = np.maximum(_BITS - 1, 0) << _BITS  # of a tile that was built from 2s

_uploaded: dict[tuple[int, torch.device], tuple[np.ndarray, Tensor]] = {}


def one_hot(boards: Tensor) -> Tensor:
    """bool [N, 16, rows, columns], a channel for each exponent. Larger tiles share the last one."""
    exponents = torch.arange(CHANNELS, device=boards.device)
    return boards.long().clamp(max=CHANNELS - 1)[:, None] == exponents[:, None, None]


def one_hot_patterns(boards: Tensor, canonical: bool) -> Tensor:
    """Each cell's exponent, the step between each two neighbours and each tile's rank: [N, 656] on 4x4."""
    ones = torch.zeros(boards.shape[0], sparse.encoding(boards.shape[1:]).size, device=boards.device)
    return ones.scatter(1, pattern_positions(boards, canonical).long(), 1)


def one_hot_bit_lengths(numbers: Tensor, classes: int) -> Tensor:
    """bool [..., classes]. Longer numbers share the last class."""
    lengths = torch.arange(classes, device=numbers.device)
    return _count(numbers[..., None] >= (2**lengths)[:-1])[..., None] == lengths


@accelerated_feature(batch.afterstates)
def afterstates(boards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each move's board before the spawn [N, 4, rows, columns], its gain [N, 4] and its legality [N, 4]."""
    cells, layout = _cells(boards), _layout(boards.shape[1:])
    lines = torch.nn.functional.pad(cells, (0, 1))[:, _table(layout.lines, boards)]
    codes = (lines * _table(_LINE_PLACES, boards)).sum(dim=3)
    slid, gains = (_table(table, boards)[codes].long() for table in _slides())
    after = slid.flatten(1)[:, _table(layout.from_lines, boards)]
    return _like(boards, after), gains.sum(dim=2), _count(after != cells[:, None]) > 0


@accelerated_feature(batch.tile_sums)
def tile_sums(boards: Tensor) -> Tensor:
    return _table(_VALUES, boards)[_cells(boards)].sum(dim=1)


@accelerated_feature(canonical_symmetries)
def symmetries(boards: Tensor) -> Tensor:
    """For each board, the symmetry that takes it to its canonical orientation."""
    cells, layout = _cells(boards), _layout(boards.shape[1:])
    halves = cells[:, _table(layout.images, boards)].double() @ _table(layout.halves, boards)
    ranking = _table(_POWERS, boards)[cells] @ _table(layout.pulls, boards)
    for tie_break in (halves[..., 0], halves[..., 1]):
        ranking = (ranking == ranking.amax(dim=1, keepdim=True)) * (1 + tie_break)
    return (ranking == ranking.amax(dim=1, keepdim=True)).float().argmax(dim=1)


def turned(boards: Tensor, symmetries: Tensor) -> Tensor:
    """Each board under its symmetry."""
    orders = _table(_layout(boards.shape[1:]).images, boards)[symmetries]
    return _like(boards, _cells(boards).gather(1, orders))


@accelerated_feature(downgrading.downgraded)
def downgraded(boards: Tensor, exponent: int) -> Tensor:
    """Halve every tile above the largest missing one, until none has `exponent` or none can be halved."""
    cells, exponents = _cells(boards), _table(_EXPONENTS, boards)
    for _ in range(MAX_EXPONENT + 1 - exponent):
        largest = cells.float().amax(dim=1, keepdim=True)
        missing = (exponents * (~_present(cells) & (exponents < largest))).float().amax(dim=1, keepdim=True)
        cells = cells - ((cells > missing) & (largest >= exponent) & (missing > 2)).long()
    return _like(boards, cells)


@accelerated_feature(sparse.sparse_features)
def pattern_positions(boards: Tensor, canonical: bool) -> Tensor:
    """Where `one_hot_patterns` has its ones: [N, 56] on 4x4."""
    encoding = sparse.encoding(boards.shape[1:])
    cells = _cells(turned(boards, symmetries(boards)) if canonical else boards)
    first, second = cells[:, _table(encoding.pairs, boards)].unbind(2)
    lone = 9 - 2 * (first > 0).long() - (second > 0).long()
    steps = torch.where(first * second > 0, 3 + (first - second).clamp(-3, 3), lone)
    present = _present(cells).long()
    at_least = present.sum(dim=1, keepdim=True) - present.cumsum(dim=1) + present
    ranks = at_least.gather(1, cells) * (cells > 0)
    classes = [cells.clamp(max=sparse.EXPONENTS - 1), steps, ranks.clamp(max=sparse.RANKS - 1)]
    return torch.cat(classes, dim=1) + _table(encoding.starts, boards)


@accelerated_feature(dense.move_features)
def move_features(boards: Tensor, published: bool) -> Tensor:
    """float32 [N, 4, 14], as `twenty48.game.move_features` lists them."""
    per_log, per_merges, per_sum = dense.SCALES[published]
    after, gains, legal = afterstates(boards)
    follow_ups = afterstates(after.flatten(0, 1))[1].view(-1, 4, 4)
    grid, tiles = after.float(), after.float().flatten(2)  # [N, move, rows, columns] and [N, move, cells]
    rows, columns = _line_features(grid, published), _line_features(grid.mT, published)
    gaps = torch.cat([rows[1], columns[1]], dim=2)  # [N, move, pairs of neighbours]
    roughness, largest = gaps.relu().mean(dim=2), tiles.amax(dim=2)
    corners = grid[..., :: grid.shape[2] - 1, :: grid.shape[3] - 1]
    features = [
        torch.ones_like(largest),
        gains.float().log1p() / per_log,
        (tiles == 0).float().mean(dim=2),
        largest / 17,
        (corners.amax(dim=(2, 3)) == largest).float(),
        rows[0],
        columns[0],
        -roughness / 17 if published else 1 / (1 + roughness),
        _count(gaps == 0) / per_merges,
        tiles.sum(dim=2) / per_sum,
        *(follow_ups.float().log1p() / per_log).unbind(2),
    ]
    return torch.stack(features, dim=2) * legal[..., None]


def _line_features(lines: Tensor, published: bool) -> tuple[Tensor, Tensor]:
    """The monotonicity of lines [N, move, line, cell], and each gap between tiles, or -1 beside no tile."""
    steps = lines[..., 1:] - lines[..., :-1]
    if published:
        rising, falling = steps.relu().sum(dim=3), (-steps).relu().sum(dim=3)
        ordered = torch.maximum(rising, falling).clamp(min=1) / (rising + falling).clamp(min=1)
    else:
        ordered = torch.maximum(_count(steps >= 0), _count(steps <= 0)) / steps.shape[3]
    return ordered.mean(dim=2), torch.where(lines[..., 1:] * lines[..., :-1] > 0, steps.abs(), -1).flatten(2)


@accelerated_feature(dense.pending_score)
def pending_score(boards: Tensor) -> Tensor:
    """float32 [N]: the score of merging equal tiles until all differ, which leaves the bits of their sum."""
    merged, within = tile_sums(boards)[:, None] >> _table(_BITS, boards) & 1, _table(_SCORE_WITHIN, boards)
    return ((merged * within).sum(dim=1) - within[_cells(boards)].sum(dim=1)).float()


def turned_moves(symmetries: Tensor) -> Tensor:
    """[N, 4]: the move that each becomes under its board's symmetry."""
    return _table(TRANSFORMED_MOVE, symmetries)[symmetries]


class _Layout(NamedTuple):
    """Tables for boards of one size, whose cells are counted in row order."""

    lines: np.ndarray  # [move, 4, 4] cells, from the move's wall on. An extra, empty cell fills the rest
    from_lines: np.ndarray  # [move, cells]: where each cell is in `lines`
    images: np.ndarray  # [8, cells] under each symmetry. One that the board lacks is the identity
    pulls: np.ndarray  # [cells, 8]: what each cell weighs in each image
    halves: np.ndarray  # [cells, 2]: place values, by which an image's content breaks a tie


@cache
def _layout(shape: Shape) -> _Layout:
    lanes = lanes_of(shape)
    grid, lines = np.arange(len(lanes)).reshape(shape), np.full((4, 4, 4), len(lanes))
    for move, each in enumerate([grid.T, grid.T[:, ::-1], grid, grid[:, ::-1]]):
        lines[move, : each.shape[0], : each.shape[1]] = each
    from_lines = np.argsort(lines.reshape(4, 16))[:, : len(lanes)] + 16 * np.arange(4)[:, None]
    images = np.searchsorted(lanes, LANE_ORDERS[shape[0], shape[1]][:, lanes])
    pulls = PULL.ravel()[lanes][np.argsort(images)].T.astype(float)
    halves = np.kron(np.eye(2), 32 ** np.arange(8)).T[lanes]
    return _Layout(lines, from_lines, images, pulls, halves)


def _table(array: np.ndarray, like: Tensor) -> Tensor:
    """A lasting array, on the device of `like`. It is uploaded once, since an upload makes the CPU wait."""
    if like.is_cpu:
        return torch.from_numpy(array)
    if (key := (id(array), like.device)) not in _uploaded:
        _uploaded[key] = array, torch.from_numpy(array).to(like.device)
    return _uploaded[key][1]


@cache
def _slides() -> tuple[np.ndarray, np.ndarray]:
    """Every line after a slide to the left, and its gain, as the game has them."""
    boards = np.zeros((_TILES**4, 4, 4), np.uint8)
    boards[:, 0] = np.indices([_TILES] * 4).reshape(4, -1).T
    after = batch.afterstates(boards)
    return after.boards[:, 2, 0].copy(), after.gains[:, 2].copy()


def _cells(boards: Tensor) -> Tensor:
    """int64 [N, cells]."""
    return boards.flatten(1).long()


def _like(boards: Tensor, cells: Tensor) -> Tensor:
    return cells.unflatten(-1, boards.shape[1:]).to(torch.uint8)


def _present(cells: Tensor) -> Tensor:
    """bool [N, exponents]."""
    return cells.new_zeros(cells.shape[0], _TILES).scatter(1, cells, 1) > 0


def _count(truths: Tensor) -> Tensor:
    return truths.long().sum(dim=-1)
