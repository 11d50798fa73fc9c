"""What a user's term of PPO's loss adds to an update, against the term's own arithmetic."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import process_time
from timeit import timeit

from torch import Tensor

from twenty48.bench.ppo import planned
from twenty48.bench.rows import BenchSettings, Row
from twenty48.learners.ppo.algorithm import FastMaskablePPO
from twenty48.learners.ppo.learner import PPOLearner
from twenty48.learners.ppo.losses import Batch, LossTerm
from twenty48.runs.runner import use_machine


def small_logits(batch: Batch) -> Tensor:
    return 1e-3 * batch.mean(batch.logits.square())


def mirrored_values(batch: Batch) -> Tensor:
    values = batch.network(batch.boards.flip(2))[1]
    return 0.1 * batch.mean((values - batch.values).square())


def measure(settings: BenchSettings) -> list[Row]:
    config = planned(settings.ppo, threads=1)
    use_machine(config, 1)
    learner = PPOLearner(config, Path())
    learner.seeded_advance()
    terms = {"A loss term on the logits": small_logits, "One with a pass of its own": mirrored_values}
    return [_row(what, term, learner.model, settings.seconds) for what, term in terms.items()]


def _row(what: str, term: LossTerm, model: FastMaskablePPO, seconds: float) -> Row:
    """CPU time for each minibatch. The three measurements take turns, and the medians count."""
    batches: list[Batch] = []

    def keeping(batch: Batch) -> Tensor:
        logits, values = (each.detach().requires_grad_() for each in (batch.logits, batch.values))
        batches.append(replace(batch, logits=logits, values=values))
        return term(batch)

    def update(**terms: LossTerm) -> None:
        model.own_terms = terms
        model.train()

    def alone() -> None:
        for batch in batches:
            term(batch).backward()

    def time(work: Callable[[], None]) -> float:
        return timeit(work, number=1, timer=process_time) / len(batches)

    update(own=keeping)
    added: list[float] = []
    own: list[float] = []
    end = process_time() + seconds
    while not own or process_time() < end:
        added.append(time(lambda: update(own=term)) - time(update))
        own.append(time(alone))
    return Row(f"{what}: what it adds to a minibatch", median(added), "s", median(own), "the term alone")
