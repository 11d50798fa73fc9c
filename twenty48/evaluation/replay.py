"""Evaluation games played again from their seeds, and GIFs of them."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import Games, timesteps
from twenty48.game.batch import new_boards
from twenty48.game.boards import tile_values
from twenty48.game.generators import generators
from twenty48.game.render import FRAME_COLOUR, TILE_COLOURS, board_image, ink_colour
from twenty48.game.settings import Game
from twenty48.storage.files import replacing

_FRAMES = 100
_LAST_MOVES = 20  # shown one by one
_WIDTH = 256  # pixels, for a board of any size, so that the header fits
_HEADER = 30
_PAPER = "#faf8ef"


class Replay(NamedTuple):
    seed: int
    boards: np.ndarray  # uint8 [T + 1, rows, columns]: before each move, and after the last
    moves: np.ndarray  # [T]
    scores: np.ndarray  # [T + 1], at each board
    complete: bool  # False if time ran out


@contextmanager
def one_thread() -> Iterator[None]:
    """For one board at a time: on a busy machine, torch's threads wait for each other at every layer."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):  # loaded only if the agent needs it
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def median_game(games: Games) -> int:
    return int(np.argsort(games.score, kind="stable")[(len(games.score) - 1) // 2])


def matches(replay: Replay, games: Games, index: int) -> bool:
    played = replay.scores[-1], tile_values(replay.boards[-1]).max(), len(replay.moves)
    return replay.complete and played == (games.score[index], games.max_tile[index], games.moves[index])


def replay_evaluation(
    agent: Agent, game: Game, games: Games, index: int, deadline: float = math.inf
) -> Replay:
    """One of the games, again. Check it with `matches`.

    The deadline is a `time.thread_time`, so that a busy machine replays as much as an idle one.
    """
    with one_thread():
        alone = _replay(agent, game, games.seed[[index]], 0, deadline)
    if not alone.complete or matches(alone, games, index):
        return alone
    # A network's last bits can depend on the batch and so tip a near tie: repeat the evaluation's batches.
    together = _replay(agent, game, games.seed, index, deadline)
    return together if together.complete else alone


def _replay(agent: Agent, game: Game, seeds: np.ndarray, index: int, deadline: float) -> Replay:
    """One game among those of all these seeds."""
    boards, moves, gains, over = [new_boards(generators(seeds[index]), game)[0]], [], [0], False
    for timestep in timesteps(agent.choose, seeds, game=game):
        for row in np.flatnonzero(timestep.games == index):  # none, while it waits for a place
            boards.append(timestep.next_boards[row])
            moves.append(timestep.moves[row])
            gains.append(timestep.gains[row])
            over = bool(timestep.over[row])
        if over or time.thread_time() > deadline:
            break
    return Replay(int(seeds[index]), np.array(boards), np.array(moves), np.cumsum(gains), over)


def write_median_gif(agent: Agent, game: Game, games: Games, path: Path, *, seconds: float = 3) -> None:
    """If the agent is too slow to finish the game in time, the GIF shows how it began."""
    write_gif(replay_evaluation(agent, game, games, median_game(games), time.thread_time() + seconds), path)


def write_gif(replay: Replay, path: Path) -> None:
    """At most 100 frames: evenly spaced through the game, then each of its last moves."""
    end = len(replay.moves)
    ending = max(0, end - _LAST_MOVES)
    spaced = np.linspace(0, ending, _FRAMES - _LAST_MOVES).astype(int)
    shown = np.union1d(spaced, np.arange(ending, end + 1)).tolist()
    font, palette = ImageFont.load_default(15), _palette()
    frames = []
    for move in shown:
        board = Image.fromarray(board_image(replay.boards[move], cell=_WIDTH // replay.boards.shape[2]))
        frame = Image.new("RGB", (board.width, _HEADER + board.height), _PAPER)
        frame.paste(board, (0, _HEADER))
        draw = ImageDraw.Draw(frame)
        state = "game over" if replay.complete and move == end else f"move {move:,}"
        draw.text((6, _HEADER / 2), f"score {replay.scores[move]:,}", ink_colour(0), font, anchor="lm")
        draw.text((board.width - 6, _HEADER / 2), state, ink_colour(0), font, anchor="rm")
        frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    milliseconds = [2500 if move == end else 250 if move >= ending else 140 for move in shown]
    first, *rest = frames
    with replacing(path) as scratch:
        first.save(
            scratch, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=True
        )


def _palette() -> Image.Image:
    """One palette for all frames, so that tiles do not flicker: each ground, fading into its ink."""
    inks = [(ground, ink_colour(exponent)) for exponent, ground in enumerate(TILE_COLOURS)]
    pairs = [*inks, (_PAPER, ink_colour(0)), (FRAME_COLOUR, _PAPER)]
    fades = [np.linspace(ImageColor.getrgb(ground), ImageColor.getrgb(ink), 4) for ground, ink in pairs]
    return Image.fromarray(np.array(fades, np.uint8)).quantize()
