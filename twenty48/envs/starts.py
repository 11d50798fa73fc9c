"""Choosing the boards that training games begin from."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twenty48.core.errors import InputError
from twenty48.core.parts import Part, parameter_names
from twenty48.envs.batch import GameBatch
from twenty48.game.batch import legal_moves
from twenty48.game.boards import as_boards
from twenty48.game.settings import Game

# `choose(boards, rng)` is given the boards of new games, and gives those to begin from. It gets `progress`
# and `envs` too, if it has such parameters. An object's `reset`, `watch` and `state_dict` are optional.
Chooser = Callable[..., ArrayLike]


class Starts:
    """Begins a batch's games. Each chooser in turn is given the games that those before it have left new."""

    def __init__(self, games: GameBatch, choosers: Mapping[str, Chooser | None]) -> None:
        self._games = games
        self._choosers = {name: choose for name, choose in choosers.items() if choose is not None}
        self._parameters = {name: parameter_names(f) for name, f in self._choosers.items()}
        self._watchers = self._methods("watch").values()
        self.forget()

    def forget(self) -> None:
        """Call before every environment begins a game that has nothing to do with the last."""
        self.changed = np.zeros(len(self._games.boards), bool)  # such a game's score compares with no other
        for reset in self._methods("reset").values():
            reset(self._games)

    def watch(self) -> None:
        """Call before every move."""
        for watch in self._watchers:
            watch(self._games)

    def begin(self, envs: np.ndarray, progress: float) -> None:
        games = self._games
        games.start(envs)
        self.changed[envs] = False
        for name, choose in self._choosers.items():
            if not len(envs := envs[~self.changed[envs]]):
                break
            optional = {"envs": envs.copy(), "progress": progress}
            wanted = {key: value for key, value in optional.items() if key in self._parameters[name]}
            # Seeded by the games' own generators, it needs no place in a checkpoint.
            rng = np.random.default_rng(games.states[envs])
            chosen = _checked(choose(games.boards[envs], rng, **wanted), len(envs), games.game)
            self.changed[envs] = (chosen != games.boards[envs]).any(axis=(1, 2))
            games.start(envs, chosen)

    def state_dict(self) -> dict[str, Any]:
        state = {"changed": self.changed}
        for name, state_dict in self._methods("state_dict").items():
            state |= {f"{name}.{key}": value for key, value in state_dict().items()}
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.changed[:] = state["changed"]
        for name, load in self._methods("load_state_dict").items():
            prefix = f"{name}."
            load({key.removeprefix(prefix): each for key, each in state.items() if key.startswith(prefix)})

    def _methods(self, method: str) -> dict[str, Any]:
        return {name: getattr(f, method) for name, f in self._choosers.items() if hasattr(f, method)}


def _checked(chosen: ArrayLike | None, count: int, game: Game) -> np.ndarray:
    if chosen is None:
        raise InputError("the boards to start from should be returned, but None was")
    boards = as_boards(chosen, game)
    if len(boards) != count:
        raise InputError(f"a start is needed for each of {count} boards, but {len(boards)} were returned")
    if (stuck := ~legal_moves(boards).any(axis=1)).any():
        raise InputError(f"a game cannot start from {boards[stuck][0].tolist()}, which has no legal move")
    return boards


class StartsPart(Part):
    """The config's `starts`."""

    def check(self, game: Game) -> None:
        self.outputs(game)

    def outputs(self, game: Game) -> np.ndarray:
        """Its choices for many games and for one, from the start of a run to its end."""
        games = GameBatch(np.arange(64), game)
        starts, chosen = Starts(games, {"own": self.function()}), []
        starts.begin(np.arange(64), progress=0.0)
        for progress in np.linspace(0, 1, 11).tolist():
            for count in (64, 1):
                starts.watch()
                over = games.play(games.legal.argmax(axis=1)).over
                starts.begin(np.union1d(np.arange(count), np.flatnonzero(over)), progress)
                chosen.append(games.boards)
        return np.array(chosen)
