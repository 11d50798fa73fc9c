"""The learning curve: greedy games of the learner's current agent, at even intervals of its training."""

import shutil
from pathlib import Path

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.parts import blaming
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import Games, play_games
from twenty48.evaluation.loading import load_agent, record_answers
from twenty48.game.generators import Stream, stream_seeds
from twenty48.learners.base import Learner, Metrics
from twenty48.storage import record
from twenty48.storage.files import link_or_copy

_SHARE = 0.04  # of the training's cost, for the games' moves. Each point also has a fixed cost
_FEWEST_GAMES, _MOST_GAMES = 8, 1000
_SCRATCH = ".evaluated"  # holds a model that is not kept


class Curve:
    """Its only state is its last row, so it goes on from wherever the metrics were rewound to."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._config = learner, learner.config
        self._times = learner.config.eval.times if learner.product == "model" else 0
        rows = [row for row in record.read_metrics(learner.folder) if "eval/episode_length" in row]
        self._last: Metrics = rows[-1] if rows else {"global_step": 0, "cpu_seconds": 0}

    @property
    def lacks_this_step(self) -> bool:
        return bool(self._times) and self._learner.steps != self._last["global_step"]

    def is_due(self, cpu_seconds: float) -> bool:
        """The last point is not: it waits for the final model."""
        before = self._points_passed(self._last["global_step"], self._last["cpu_seconds"])
        has_passed_one = self._points_passed(self._learner.steps, cpu_seconds) > before
        return has_passed_one and self.lacks_this_step and self._learner.steps < self._learner.config.steps

    def measure(self, position: Metrics, *, is_saved: bool = False) -> Metrics:
        """The next row. `is_saved` says that the run's folder holds the present model."""
        learner, keep = self._learner, self._config.eval.keep
        place = learner.folder / (f"{record.KEPT}/{learner.steps}" if keep else _SCRATCH)
        try:
            with blaming(f"{self._config.learner.target}, in an evaluation that eval.times=0 turns off,"):
                agent = learner.live_agent()
                if keep or not agent:
                    self._store_model(place, is_saved)
                games = self._play(agent or load_agent(place, device=self._config.device))
        finally:
            shutil.rmtree(learner.folder / _SCRATCH, ignore_errors=True)
        self._last = position | {
            "eval/score": float(games.score.mean()),
            "eval/episodes": len(games.score),
            "eval/episode_length": float(games.moves.mean()),
        }
        return self._last

    def _points_passed(self, steps: float, cpu_seconds: float) -> int:
        done, total = (cpu_seconds, limit) if (limit := self._config.seconds) else (steps, self._config.steps)
        return min(int(done * self._times // total), self._times - 1)

    def _store_model(self, place: Path, is_saved: bool) -> None:
        """Until the run is finished, its own folder must not look like a model's."""
        learner = self._learner
        place.mkdir(parents=True, exist_ok=True)
        if not is_saved:
            learner.save_midway()
        for path in record.model_files(learner.folder):
            if is_saved:
                link_or_copy(path, place / path.name)
            else:
                path.replace(place / path.name)
        if not (place / record.MODEL).exists():
            raise InputError(f"{self._config.learner.target}.save should write a model, but wrote none")
        if not is_saved:
            record_answers(place, self._config.game)

    def _play(self, agent: Agent) -> Games:
        """As many games as the steps since the last point pay for. No clock decides that."""

        def play(count: int, first: int) -> Games:
            seeds = stream_seeds(Stream.MONITORING, self._config.seed, count, first=first)
            return play_games(agent, seeds, game=self._config.game)

        # Other games tell the length: if these decided their own number, their mean would be biased.
        length = self._last.get("eval/episode_length") or play(_FEWEST_GAMES, _MOST_GAMES).moves.mean()
        moves = _SHARE * (self._learner.steps - self._last["global_step"]) * self._learner.step_cost
        return play(int(np.clip(moves / length, _FEWEST_GAMES, _MOST_GAMES)), 0)
