"""Where an agent's points go: its moves, weighed by the action values of another agent, the judge."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.names import dotted_path
from twenty48.core.parts import targets
from twenty48.core.sources import digest, source_digests
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import Games, Timestep
from twenty48.evaluation.loading import AgentPart, find_agent, load_agent
from twenty48.game.batch import legal_moves
from twenty48.game.boards import MAX_EXPONENT
from twenty48.game.settings import Game
from twenty48.storage import record
from twenty48.storage.files import file_digest, read_json
from twenty48.storage.judgement import Judgement, Mistake, Stage

MOST_SOLVED_CELLS = 9

_WORST_MOVES = 6
_TIE = 1e-6  # as a share of the best value: more than rounding can put between equal moves


def chosen_judge(judge: Any, game: Game) -> Any:
    """`auto` is the perfect player, for the games that have one."""
    if judge != "auto":
        return judge
    return "perfect" if game.cells <= MOST_SOLVED_CELLS else None


def load_judge(source: Any, game: Game, device: str = "cpu", config_dirs: Sequence[Path] = ()) -> Agent:
    try:
        judge = load_agent(find_agent(source, config_dirs), game, device=device)
        if not judge.gives_values:
            raise InputError("this agent gives no action values: use perfect, or a teacher's run")
        if judge.game not in (None, game):
            raise InputError(f"this agent's values are for {judge.game}, and the game is {game}")
    except InputError as error:
        raise InputError(f"judge: {error}") from None
    return judge


def judge_label(source: Any) -> str:
    """What it is, and a digest of all that decides its judgement of given games."""
    found = find_agent(source)
    if isinstance(found, AgentPart):
        name, content = found.target, found.root
    else:
        folder = Path(found)
        name, content = folder.resolve().name, read_json(folder / record.MODEL_SPEC, "model")
        content["weights"] = file_digest(folder / record.MODEL)
    code = source_digests([__name__, *map(dotted_path, targets(content))])
    return f"{name}@{digest(content, code)}"


class Regrets:
    """Watches games. A move's regret is how far its action value falls below that of the best move."""

    def __init__(self, judge: Agent, seeds: np.ndarray) -> None:
        self._judge, self._seeds = judge, seeds
        self._by_game, self._moves_made = np.zeros(len(seeds)), np.zeros(len(seeds), np.int64)
        self._by_stage = np.zeros((3, MAX_EXPONENT + 1))  # moves, best moves and regret, by largest exponent
        self._worst: list[Mistake] = []

    def watch(self, timestep: Timestep) -> None:
        boards = timestep.boards
        values = self._judge.masked_preferences(boards, legal_moves(boards)).astype(np.float64)
        best = values.max(axis=1)
        regrets = best - values[np.arange(len(boards)), timestep.moves]
        is_best = regrets <= _TIE * np.maximum(abs(best), 100)
        stages = boards.max(axis=(1, 2))
        for totals, weights in zip(self._by_stage, (None, is_best, regrets), strict=True):
            totals += np.bincount(stages, weights, len(totals))
        self._by_game[timestep.games] += regrets
        self._keep_worst(timestep, values, np.where(is_best, 0, regrets))
        self._moves_made[timestep.games] += 1

    def _keep_worst(self, timestep: Timestep, values: np.ndarray, regrets: np.ndarray) -> None:
        least = self._worst[-1].regret if len(self._worst) == _WORST_MOVES else 0
        rows = np.flatnonzero(regrets > least)
        # On a small board the same mistake comes up in many games, and is shown once.
        for row in rows[np.unique(regrets[rows], return_index=True)[1][-_WORST_MOVES:]]:
            if all(each.regret != regrets[row] for each in self._worst):
                mistake = Mistake(
                    seed=int(self._seeds[timestep.games[row]]),
                    moves_before=int(self._moves_made[timestep.games[row]]),
                    board=timestep.boards[row].tolist(),
                    played=int(timestep.moves[row]),
                    best=int(values[row].argmax()),
                    regret=float(regrets[row]),
                )
                self._worst = sorted([*self._worst, mistake], key=lambda each: -each.regret)[:_WORST_MOVES]

    def summary(self, games: Games) -> dict[str, float | None]:
        moves, best_moves, regret = self._by_stage.sum(axis=1).tolist()
        summary: dict[str, float | None] = {
            "best_move_share": best_moves / moves,
            "regret": regret / len(games.seed),
        }
        if best_score := self._judge.perfect_score:
            summary["perfect_share"] = float(self._estimates(games, best_score).mean() / best_score)
        return summary

    def _estimates(self, games: Games, best_score: float) -> np.ndarray:
        """Of the agent's expected score: each game's score, less as much of its luck as lowers the noise.

        The best score less a game's regret has the same expectation as the game's score, so their
        difference, the luck, is a control variate. A strong agent loses all of it, and a weak one none.
        """
        luck = games.score - (best_score - self._by_game)
        if len(luck) < 3 or not luck.var():
            return games.score - luck
        return games.score - luck * np.clip(np.cov(games.score, luck, bias=True)[0, 1] / luck.var(), 0, 1)

    def judgement(self, games: Games) -> Judgement:
        stages = [
            Stage(tile=2**exponent, moves=int(moves), best_moves=int(best), regret=regret / len(games.seed))
            for exponent, (moves, best, regret) in enumerate(self._by_stage.T.tolist())
            if moves
        ]
        error = None
        if (best_score := self._judge.perfect_score) and len(games.seed) > 2:
            error = float(self._estimates(games, best_score).std(ddof=1) / np.sqrt(len(games.seed)))
        return Judgement(
            in_points=not (self._judge.is_heuristic or self._judge.objective.move_reward),
            best_score=best_score,
            score_error=error,
            stages=stages,
            worst=self._worst,
        )
