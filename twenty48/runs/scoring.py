"""The evaluation of a run's final model."""

import contextlib
from typing import Any

import numpy as np

from twenty48.evaluation.games import Timestep, play_games
from twenty48.evaluation.judge import Regrets, load_judge
from twenty48.evaluation.loading import load_agent
from twenty48.evaluation.metrics import FinalBoards
from twenty48.evaluation.move_counts import MoveCounts
from twenty48.evaluation.scores import summarise, write_games
from twenty48.learners.settings import RunConfig
from twenty48.runs.folder import RunFolder
from twenty48.runs.identity import agent_digest
from twenty48.storage import record
from twenty48.storage.files import read_arrays


def score(config: RunConfig, folder: RunFolder, outcome: dict[str, Any]) -> None:
    """Play the evaluation games, and record their scores together with the training's `outcome`."""
    evaluation, game = folder.job.evaluation, config.evaluation_game
    agent = load_agent(folder.path, game, device=config.device)
    counts, ends = MoveCounts(), FinalBoards(evaluation.games, game)
    seeds, judge = evaluation.first_seed + np.arange(evaluation.games), config.evaluation_judge
    regrets = Regrets(load_judge(judge, game, config.device), seeds) if judge else None

    def watch(timestep: Timestep) -> None:
        counts.watch(timestep)
        ends.watch(timestep)
        if regrets:
            regrets.watch(timestep)

    games = play_games(agent, seeds, game=game, watch=watch)
    summary = summarise(games, game) | {"fixed_order_share": counts.fixed_order_share()}
    summary |= regrets.summary(games) if regrets else {}
    summary |= {name: each.measure(ends.with_results(games)) for name, each in config.eval.metrics.items()}
    scores = record.Scores(
        eval=evaluation,
        agent=agent_digest(folder.path, outcome["weights"]),
        summary=summary,
        judgement=regrets.judgement(games) if regrets else None,
    )
    others = {name: each for name, each in folder.result.evaluations.items() if name != evaluation.name}
    for path in folder.make_room_for_games():
        write_games(path, games)
    folder.update(
        **outcome,
        parameters=sum(array.size for array in read_arrays(folder.path / record.MODEL, "model")[0].values()),
        score_mean=summary["score_mean"],
        evaluation=summary,
        evaluations=others | {evaluation.name: scores},
    )
    if config.tracker.name == "wandb":
        from twenty48.evaluation.replay import write_median_gif

        with contextlib.suppress(Exception):  # the run is finished, whatever becomes of its replay
            write_median_gif(agent, game, games, folder.path / record.MEDIAN_GAME)
