"""Afterstate TD(λ) with temporal coherence: one thread's share of training."""

from typing import NamedTuple

import numpy as np

from twenty48.game.batch import new_boards
from twenty48.game.downgrading import downgrade
from twenty48.game.generators import draw, generators
from twenty48.game.grid import Grid, grid_of, load_board, store_board
from twenty48.game.jit import inline, kernel
from twenty48.game.lanes import Lanes, largest, pick
from twenty48.game.rules import differs, new_board, slide_all, spawn
from twenty48.game.settings import STANDARD, Game
from twenty48.learners.ntuple.memory import claim, fetch
from twenty48.learners.ntuple.network import Network, baseline_index, total, with_tables, write_indices
from twenty48.search.endgames.lookup import is_astray
from twenty48.search.plies import reward

RECENT_GAMES = 1000
TRAIL = 128  # positions kept of a game, one for each horizon
SCORE, GAMES, TRAIL_START, TRAIL_END, IS_RETRY, TOP_TILES = range(6)
_TINY = np.float32(1e-20)  # makes the coherence of an untouched weight 1


class Rule(NamedTuple):
    learning_rate: float
    trace_decay: float
    horizon: int
    retry: float
    baseline_rate: float = 0.0
    move_reward: float = 0.0
    downgrade_exponent: int = 15
    stray_cost: float = 0.0
    stray_exponent: int = 10
    four_chance: float = STANDARD.four_chance


class Stretch(NamedTuple):
    """The moves since the last update."""

    indices: np.ndarray  # uint32 [4 · moves, lookups]: of each afterstate that was considered
    index_bytes: np.ndarray  # the same memory
    factors: np.ndarray  # on the network's value of each: 1, or an endgame table's chance
    rows: np.ndarray  # of `indices`: the afterstates that were chosen
    sums: np.ndarray  # positions in the baseline
    rewards: np.ndarray


class Player(NamedTuple):
    """One thread's game in progress and its latest results. Kernels change the arrays in place."""

    board: np.ndarray  # uint8 [1, rows, columns]
    generator: np.ndarray  # uint64 [1]
    counts: np.ndarray  # int64, indexed by SCORE and the rest
    recent: np.ndarray  # int64 [RECENT_GAMES, 2]: a ring of final scores and largest exponents
    trail: np.ndarray  # uint8 [TRAIL, rows, columns]: a ring of the game's earlier positions


def new_players(seeds: np.ndarray, game: Game = STANDARD) -> Player:
    """Players at the start of their first games, stacked: each array has a row for each."""
    states, count = generators(seeds), len(seeds)
    return Player(
        board=new_boards(states, game)[:, None],
        generator=states[:, None],
        counts=np.zeros((count, 16), np.int64),  # padded, so that threads share no cache line
        recent=np.zeros((count, RECENT_GAMES, 2), np.int64),
        trail=np.zeros((count, TRAIL, *game.shape), np.uint8),
    )


@kernel
def train(network: Network, coherence: np.ndarray, rule: Rule, player: Player, moves: int) -> float:
    """Play and learn for exactly `moves` moves, and return the sum of absolute errors.

    Up to `horizon` moves are played and then updated last to first, while their weights are still cached.
    `coherence` has each weight's signed and absolute error sums in turn. It is empty for plain TD.
    """
    length = rule.horizon + 1
    indices = np.empty((4 * length, 4 * len(network.shape.blocks)), np.uint32)
    factors, rewards = np.empty(4 * length, np.float32), np.empty(length, np.float32)
    rows, sums = np.empty(length, np.int64), np.empty(length, np.uint64)
    stretch = Stretch(indices, indices.view(np.uint8), factors, rows, sums, rewards)
    return _train(network, coherence, rule, player, moves, stretch)


@inline
def _train(
    network: Network, coherence: np.ndarray, rule: Rule, player: Player, moves: int, stretch: Stretch
) -> float:
    board, state = load_board(player.board, 0), player.generator[0]
    grid, errors = grid_of(player.board), 0.0
    while moves > 0:
        _extend_trail(player, board)
        played, made_top_tile = 0, False
        while True:
            # Waiting for the horizon lets the top tile be seen, as a search will see it, before it is halved.
            if played == rule.horizon and largest(board) >= rule.downgrade_exponent:
                board, made_top_tile = downgrade(board, rule.downgrade_exponent), True
            move, afterstate, gain, value = _best_move(board, grid, network, rule, stretch, played)
            astray = move >= 0 and is_astray(network.tables, board, rule.stray_exponent)
            cost = np.float32(rule.stray_cost if astray else 0.0)
            if move < 0 or played == rule.horizon or played == moves:
                break
            stretch.rows[played] = 4 * played + move
            stretch.rewards[played] = reward(gain, rule.move_reward) - cost
            player.counts[SCORE] += gain
            board, state = spawn(afterstate, state, grid, rule.four_chance)
            played += 1
        errors += _learn(network, coherence, rule, stretch, played, value - cost)
        moves -= played
        if move < 0 or (made_top_tile and player.counts[IS_RETRY]):
            board, state = _next_game(player, board, state, rule)
        elif made_top_tile:
            player.counts[TOP_TILES] += 1
    store_board(player.board, 0, board)
    player.generator[0] = state
    return errors


@inline
def _extend_trail(player: Player, board: Lanes) -> None:
    counts = player.counts
    store_board(player.trail, counts[TRAIL_END] % TRAIL, board)
    counts[TRAIL_END] += 1
    counts[TRAIL_START] = max(counts[TRAIL_START], counts[TRAIL_END] - TRAIL)


@inline
def _next_game(player: Player, lost: Lanes, state: np.uint64, rule: Rule) -> tuple[Lanes, np.uint64]:
    """A new game, or with probability `retry` an earlier position of the lost one, which is not scored.

    Games are lost at a few hard moments, most moves are easy, and retries go where the learning is. A retry
    also ends when it makes the tile that is downgraded.
    """
    counts = player.counts
    if not counts[IS_RETRY]:
        slot = counts[GAMES] % RECENT_GAMES
        top = rule.downgrade_exponent if counts[TOP_TILES] else 0
        player.recent[slot, 0], player.recent[slot, 1] = counts[SCORE], max(largest(lost), top)
        counts[GAMES] += 1
    random, state = draw(state)
    back = 2 << np.int64((random & np.uint64(0xFFFF)) % np.uint64(5))  # 2 to 32 horizons
    counts[SCORE] = counts[TOP_TILES] = 0
    counts[IS_RETRY] = random < rule.retry * 2.0**64 and counts[TRAIL_END] - back >= counts[TRAIL_START]
    if counts[IS_RETRY]:
        counts[TRAIL_END] -= back
        return load_board(player.trail, counts[TRAIL_END] % TRAIL), state
    counts[TRAIL_START] = counts[TRAIL_END] = 0
    return new_board(state, grid_of(player.board), rule.four_chance)


@inline
def _best_move(
    board: Lanes, grid: Grid, network: Network, rule: Rule, stretch: Stretch, played: int
) -> tuple[int, Lanes, int, np.float32]:
    """The move, its afterstate, gain and action value. When the game is over, move -1 and value 0."""
    weights, shape, baseline, tables = network
    indices, row, level, legal = stretch.indices, 4 * played, np.float32(0), 0
    if len(baseline):
        stretch.sums[played] = baseline_index(board)
        level = baseline[stretch.sums[played]]
    afterstates, gains = slide_all(board, grid)
    for move in range(4):
        if differs(pick(afterstates, move), board):
            legal |= 1 << move
            seen, stretch.factors[row + move] = with_tables(tables, pick(afterstates, move))
            write_indices(seen, shape, stretch.index_bytes, row + move)
            fetch(weights, indices[row + move], 1)
    best, best_value = -1, np.float32(0)
    for move in range(4):
        if legal >> move & 1:
            worth = stretch.factors[row + move] * (total(weights, indices[row + move]) + level)
            value = reward(pick(gains, move), rule.move_reward) + worth
            # The first legal move always counts, so that NaN cannot stall a game.
            if best < 0 or value > best_value:
                best, best_value = move, value
    return best, pick(afterstates, best & 3), pick(gains, best & 3), best_value


@inline
def _learn(
    network: Network, coherence: np.ndarray, rule: Rule, stretch: Stretch, played: int, target: np.float32
) -> float:
    weights, baseline, indices, rows = network.weights, network.baseline, stretch.indices, stretch.rows
    rate, decay = np.float32(rule.learning_rate / indices.shape[1]), np.float32(rule.trace_decay)
    errors = 0.0
    for t in range(played - 1, -1, -1):
        touched = indices[rows[t]]
        if t >= 2:
            claim(weights, indices[rows[t - 2]], 1)
            if len(coherence):
                claim(coherence, indices[rows[t - 2]], 2)
        factor, value = stretch.factors[rows[t]], total(weights, touched)
        if len(baseline):
            value += baseline[stretch.sums[t]]
        value *= factor
        error = factor * (target - value)  # along the gradient
        if len(baseline):
            baseline[stretch.sums[t]] += np.float32(rule.baseline_rate) * error
        change, moved = rate * error, np.float32(0)
        if len(coherence):
            for index in touched:
                signed, absolute = np.uint64(2) * index, np.uint64(2) * index + np.uint64(1)
                share = (abs(coherence[signed]) + _TINY) / (coherence[absolute] + _TINY)
                weights[index] += share * change
                moved += share
                coherence[signed] += error
                coherence[absolute] += abs(error)
        else:
            for index in touched:
                weights[index] += change
            moved = np.float32(len(touched))
        errors += float(abs(target - value))
        target = (
            stretch.rewards[t] + decay * target + (np.float32(1) - decay) * (value + factor * moved * change)
        )
    return errors
