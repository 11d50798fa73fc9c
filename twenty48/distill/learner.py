"""Distillation as a learner."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from twenty48 import interrupt, record
from twenty48.config.distill import DistillRun, Loss, Optimiser, StudentSpec
from twenty48.config.teacher import Objective
from twenty48.data.dataset import Dataset
from twenty48.data.labelling import chosen_agent, collect, label
from twenty48.data.rows import Rows, joined
from twenty48.distill.agent import StudentAgent
from twenty48.distill.calibration import assess, fit_calibration
from twenty48.distill.dagger import DaggerPool
from twenty48.distill.losses import Losses, losses, value_targets
from twenty48.distill.sampling import Mix
from twenty48.distill.students import Student, build_student
from twenty48.errors import Diverged, InputError
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import play_games
from twenty48.evaluation.latency import move_latency
from twenty48.evaluation.loading import model_folder, save_model
from twenty48.evaluation.scores import recent_play
from twenty48.game.generators import Stream, stream_seeds
from twenty48.learner import Learner, Metrics, State
from twenty48.nets.allocator import keep_freed_memory
from twenty48.nets.soap import Soap
from twenty48.nets.weights import load_module, load_optimiser, module_arrays, optimiser_arrays, rebuild
from twenty48.storage import read_arrays

_ROWS = 200  # of metrics in a run
_VALUE_SAMPLE = 16384  # rows
_COUNTERS = ("steps", "updates", "position", "seconds", "rows_logged", "checks_done", "sums")


def learning_rate(settings: Optimiser, updates: int, progress: float) -> float:
    """Linear warm-up by updates, times a cosine from 1 to `final_share` by progress."""
    warmth = min(1, (updates + 1) / (settings.warmup_steps + 1))
    decay = settings.final_share + (1 - settings.final_share) * (1 + math.cos(math.pi * min(1, progress))) / 2
    return settings.learning_rate * warmth * decay


def _optimiser(student: Student, settings: Optimiser) -> torch.optim.Optimizer:
    parameters = list(student.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.ndim > 1]},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0},
    ]
    if settings.name == "soap":
        return Soap(groups, settings.learning_rate, settings.betas, settings.weight_decay)
    return torch.optim.AdamW(
        groups, settings.learning_rate, settings.betas, weight_decay=settings.weight_decay, fused=True
    )


def _objective(datasets: list[Dataset], dagger_teacher: Agent | None, loss: Loss) -> Objective:
    """The teachers', except that returns are always in the game's own points."""
    downgrade_from = max(data.manifest.objective.downgrade_from for data in datasets)
    if not (loss.value_weight and loss.value_target == "action_values"):
        return Objective(downgrade_from=downgrade_from)
    rewards = {
        data.folder.name: data.manifest.objective.move_reward for data in datasets if data.manifest.has_values
    }
    if not rewards:
        raise InputError("the data has no action values: set distill.loss.value_target=returns")
    if dagger_teacher and dagger_teacher.gives_values:
        rewards["DAgger's teacher"] = dagger_teacher.objective.move_reward
    if len({*rewards.values()}) > 1:
        found = ", ".join(f"{reward:g} in {name}" for name, reward in rewards.items())
        raise InputError(
            f"the action values differ in move_reward ({found}): relabel, or set distill.loss.value_weight=0"
        )
    return Objective(move_reward=max(rewards.values()), downgrade_from=downgrade_from)


class DistillLearner(Learner):
    def __init__(self, config: DistillRun, folder: Path) -> None:
        self.config, self.settings, self.folder = config, config.distill, folder
        settings = config.distill
        keep_freed_memory()
        self.teacher = chosen_agent(settings.teacher, config.device) if settings.teacher else None
        torch.manual_seed(config.seed)
        torch.set_flush_denormal(True)  # probabilities of blunders get that small, and slow a CPU tenfold
        datasets = [Dataset(data.source) for data in settings.data.values()]
        self.spec = StudentSpec(
            network=config.network,
            canonical=settings.symmetry == "canonical",
            has_values=settings.loss.value_weight > 0,
            objective=_objective(datasets, self.teacher if settings.dagger.share else None, settings.loss),
            downgrade=settings.downgrade,
            logit_share=settings.loss.temperature if settings.loss.targets == "soft" else 0,
        )
        self.student = self._first_student().to(config.device).eval()
        on_cuda = config.device.startswith("cuda")
        self.bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and on_cuda and torch.cuda.is_bf16_supported()
        )
        if on_cuda if settings.compile == "auto" else settings.compile:
            self.student.compile_training()
        self.optimiser = _optimiser(self.student, settings.optimiser)
        self.agent = StudentAgent(self.student)

        self.mix = Mix(datasets, [data.weight for data in settings.data.values()], config.seed)
        if settings.loss.value_weight:
            sample = self.mix.rows(0, _VALUE_SAMPLE)
            targets = self.student.tensor(value_targets(sample, settings.loss))
            self.student.start_values(self.student.view(sample.boards), targets)
        self.held_out = joined(
            [data.held_out_rows(-(-settings.checks.boards // len(datasets))) for data in datasets]
        )
        self.dagger = DaggerPool(settings.dagger, config.seed)
        self.steps = self.updates = self.position = self.rows_logged = self.checks_done = 0
        self.seconds = 0.0
        self.sums = [0.0] * (1 + len(Losses._fields))  # since the last row: samples, then each loss

    def _first_student(self) -> Student:
        if not self.settings.start_from:
            return build_student(self.spec)
        arrays, _ = read_arrays(model_folder(self.settings.start_from) / record.MODEL, "model")
        try:
            return rebuild(lambda: build_student(self.spec), arrays)
        except InputError:
            raise InputError(f"distill.start_from={self.settings.start_from} has another network") from None

    @property
    def progress(self) -> float:
        limit = self.settings.optimiser.seconds
        return min(1, max(self.steps / self.config.steps, self.seconds / limit if limit else 0))

    @property
    def finished(self) -> bool:
        return self.progress >= 1 and not self.sums[0]

    def advance(self) -> Metrics:
        """One of three things, each of which changes the state only once it is complete."""
        if self.sums[0] and int(self.progress * _ROWS) > self.rows_logged:
            return self._metrics()
        began = time.monotonic()
        if self.teacher and self.dagger.is_due(self.progress):
            self.dagger.play_round(self.agent, self.teacher)
        else:
            self._update()
        self.seconds += time.monotonic() - began
        return {}

    def _update(self) -> None:
        settings = self.settings.optimiser
        size = min(settings.batch_size, self.config.steps - self.steps)
        random = np.random.default_rng([self.config.seed, Stream.TRAINING, self.updates])
        own = self.dagger.draw(size, random)
        batch = joined([self.mix.rows(self.position, size - own.size), own])
        if self.settings.symmetry == "augment":
            batch = batch.turned(random.integers(8, size=size))

        means = self._accumulate_gradients(batch)
        norm = torch.nn.utils.clip_grad_norm_(self.student.parameters(), settings.max_grad_norm)
        if not math.isfinite(means[0] + float(norm)):
            raise Diverged(
                f"the loss turned NaN after {self.steps:,} samples: lower distill.optimiser.learning_rate"
            )
        for group in self.optimiser.param_groups:
            group["lr"] = learning_rate(settings, self.updates, self.progress)
        self.optimiser.step()
        self.sums = [total + size * mean for total, mean in zip(self.sums, [1, *means], strict=True)]
        self.steps, self.updates, self.position = (
            self.steps + size,
            self.updates + 1,
            self.position + size - own.size,
        )

    def _accumulate_gradients(self, batch: Rows) -> list[float]:
        self.optimiser.zero_grad()
        self.student.train()
        step, shares = self.settings.optimiser.micro_batch, []
        for start in range(0, batch.size, step):
            interrupt.check()
            part = batch.take(slice(start, start + step))
            with torch.autocast(self.config.device.partition(":")[0], torch.bfloat16, enabled=self.bf16):
                share = torch.stack(losses(self.student, part, self.settings.loss)) * (part.size / batch.size)
            share[0].backward()
            shares.append(share.detach())
        self.student.eval()
        return torch.stack(shares).sum(dim=0).tolist()

    def _metrics(self) -> Metrics:
        checks, (samples, *totals) = self.settings.checks, self.sums
        metrics = {
            f"train/{name}": total / samples for name, total in zip(Losses._fields, totals, strict=True)
        }
        metrics["train/learning_rate"] = learning_rate(
            self.settings.optimiser, self.updates - 1, self.progress
        )
        if self.settings.dagger.share:
            metrics["train/dagger_rows"] = self.dagger.rows.size
        if (checks_due := int(self.progress * checks.times)) > self.checks_done:
            games = play_games(self.agent, stream_seeds(Stream.MONITORING, self.config.seed, checks.games))
            metrics |= recent_play(games.score, games.max_tile)
            if self.held_out.size:
                held_out = assess(self.agent, self.held_out)
                metrics |= {f"heldout/{name}": held_out[name] for name in ("agreement", "confidence", "ece")}
        self.checks_done, self.rows_logged = checks_due, int(self.progress * _ROWS)
        self.sums = [0.0] * len(self.sums)
        return metrics

    def state(self) -> State:
        arrays = module_arrays(self.student, "student.") | optimiser_arrays(self.optimiser, "optimiser.")
        arrays |= {f"dagger.{name}": column for name, column in self.dagger.rows._asdict().items()}
        facts = {name: getattr(self, name) for name in _COUNTERS} | {"logit_share": self.spec.logit_share}
        return State(arrays, facts | {"dagger_rounds": self.dagger.rounds, "total": self.config.steps})

    def restore(self, state: State) -> None:
        # A run keeps the kind of value head that it began with.
        self.spec = self.student.spec = self.spec.model_copy(
            update={"logit_share": state.facts.get("logit_share")}
        )
        load_module(self.student, state.arrays, "student.")
        load_optimiser(self.optimiser, state.arrays, "optimiser.")
        self.dagger.rows = Rows(*(state.arrays[f"dagger.{name}"].copy() for name in Rows._fields))
        for name in _COUNTERS:
            setattr(self, name, state.facts[name])
        self.dagger.rounds = state.facts["dagger_rounds"]
        if (share := state.facts["total"] / self.config.steps) < 1:  # extended: less of the run is behind us
            self.rows_logged, self.checks_done = int(self.rows_logged * share), int(self.checks_done * share)
            self.dagger.rounds = int(self.dagger.rounds * share)

    def _own_boards(self, stream: Stream) -> Rows:
        """Boards from fresh games of the student, with the teacher's labels."""
        assert self.teacher
        checks, random = self.settings.checks, np.random.default_rng([self.config.seed, stream])
        seeds = stream_seeds(stream, self.config.seed, checks.own_games)
        rows, _ = collect(self.agent, seeds, lambda boards: np.ones(len(boards), bool))
        return label(self.teacher, rows.take(random.permutation(rows.size)[: checks.boards]))

    def save(self) -> None:
        if self.settings.checks.calibrate:
            self.agent.calibration = fit_calibration(self.agent, self._own_boards(Stream.CALIBRATION))
        spec = self.spec.model_copy(update={"calibration": self.agent.calibration})
        save_model(self.folder, "student", spec, module_arrays(self.student))

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "parameters": sum(parameter.numel() for parameter in self.student.parameters()),
            "latency_ms": 1000 * move_latency(self.agent),
            "calibration": self.agent.calibration.model_dump(),
        }
        if self.held_out.size:
            summary["heldout"] = assess(self.agent, self.held_out)
        if self.teacher:
            summary["own"] = assess(self.agent, self._own_boards(Stream.DIAGNOSTICS))
        return summary
