"""Distillation as a learner."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from twenty48.core import interrupt
from twenty48.core.errors import Diverged, InputError
from twenty48.core.renamed import unknown_key
from twenty48.data.dataset import Dataset
from twenty48.data.labelling import collect, label
from twenty48.data.rows import Rows, joined
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import play_games
from twenty48.evaluation.latency import move_latency
from twenty48.evaluation.loading import save_model
from twenty48.evaluation.objective import Objective
from twenty48.evaluation.scores import recent_play
from twenty48.game.generators import Stream, stream_seeds
from twenty48.game.symmetry import symmetries_of
from twenty48.learners.base import Learner, Metrics
from twenty48.learners.distill.agent import StudentAgent
from twenty48.learners.distill.calibration import assess, fit_calibration
from twenty48.learners.distill.dagger import DaggerPool
from twenty48.learners.distill.losses import LOGGED, as_batch, losses
from twenty48.learners.distill.sampling import Mix
from twenty48.learners.distill.settings import DistillRun, Loss, StudentSpec
from twenty48.learners.distill.student import AfterstateStudent, Student, as_student
from twenty48.learners.start_from import stored_network
from twenty48.learners.state import State
from twenty48.networks.contract import Tensors
from twenty48.networks.devices import tf32
from twenty48.networks.kernels.allocator import keep_freed_memory
from twenty48.networks.optimisers import rate_setter
from twenty48.networks.transformer import BoardTransformer
from twenty48.networks.weights import module_arrays
from twenty48.storage import record

_ROWS = 200  # of metrics in a run
_VALUE_SAMPLE = 16384  # rows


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


def _first_student(spec: StudentSpec, config: DistillRun) -> Student:
    student = as_student(spec, spec.network.build(spec.game))
    config.load_start(student.net)
    if config.start_from and isinstance(student, AfterstateStudent):
        levels = stored_network(config.start_from).other_weights.get("levels", student.levels.detach())
        student.levels.data = torch.asarray(levels, copy=True)
    return student


class DistillLearner(Learner):
    config_class = DistillRun
    config: DistillRun
    checkpointed = ("student", "optimiser", "updates", "position", "rows_logged", "sums")
    unit = "Samples"

    def __init__(self, config: DistillRun, folder: Path) -> None:
        super().__init__(config, folder)
        self.settings = settings = config.distill
        if not settings.relative_values and not (folder / record.CHECKPOINT).exists():
            raise InputError(unknown_key("distill.relative_values"))
        keep_freed_memory()
        self.teacher = settings.teacher.load(config.game, config.device) if settings.teacher else None
        torch.set_flush_denormal(True)  # probabilities of blunders get that small, and slow a CPU tenfold
        datasets = [Dataset(data.source, config.game) for data in settings.data.values()]
        self.loss = settings.loss
        if self.loss.value_target == "auto":
            target = "action_values" if any(data.manifest.has_values for data in datasets) else "returns"
            self.loss = self.loss.model_copy(update={"value_target": target})
        spec = StudentSpec(
            network=config.network,
            game=config.game,
            canonical=settings.symmetry == "canonical",
            has_values=settings.loss.value_weight > 0,
            objective=_objective(datasets, self.teacher if settings.dagger.share else None, self.loss),
            downgrade=settings.downgrade,
            relative_values=settings.relative_values,
            logit_share=settings.loss.temperature if settings.loss.targets == "soft" else 0,
        )
        self.student = _first_student(spec, config).to(config.device).eval()
        gains = config.device.startswith("cuda") and isinstance(self.student.net, BoardTransformer)
        if gains if settings.compile == "auto" else settings.compile:
            self.student.compile()
        self.optimiser = config.optimiser.build(
            self.student, settings.learning_rate, decay_vectors=settings.decay_vectors
        )
        self._set_rate = rate_setter(self.optimiser, settings.learning_rate)
        self._schedule = config.schedule.function()

        self.mix = Mix(datasets, [data.weight for data in settings.data.values()], config.seed)
        if settings.loss.value_weight and isinstance(self.student, AfterstateStudent):
            sample = as_batch(self.student, self.mix.rows(0, _VALUE_SAMPLE), self.loss)
            self.student.start_values(sample["boards"], sample["value_targets"])
        boards_each = math.ceil(settings.checks.boards / len(datasets))
        self.held_out = joined([data.held_out_rows(boards_each) for data in datasets])
        self.dagger = DaggerPool(settings.dagger, config.seed)
        self.updates = self.rows_logged = 0
        self.position = settings.first_sample
        self.sums = [0.0] * (1 + len(LOGGED))  # since the last row: samples, then each loss
        self._unread: list[tuple[int, Tensor]] = []  # updates whose losses are still on the device

    @property
    def agent(self) -> StudentAgent:
        self._read_losses()  # so that weights that have diverged never play
        return StudentAgent(self.student)

    @property
    def finished(self) -> bool:
        return self.progress >= 1 and not self.sums[0]

    @property
    def measures_next(self) -> bool:
        return bool(self.sums[0]) and int(self.progress * _ROWS) > self.rows_logged

    def learning_rate(self, updates: int, progress: float) -> float:
        """Linear warm-up by updates, times the schedule by progress."""
        settings = self.settings
        warmth = min(1, (updates + 1) / (settings.warmup_steps + 1))
        return settings.learning_rate * warmth * float(self._schedule(progress))

    def advance(self) -> Metrics:
        """One of three things, each of which changes the state only once it is complete."""
        if self.measures_next:
            return self._metrics()
        if self.teacher and self.dagger.rounds < self.dagger.rounds_due(self.progress):
            self.dagger.play_round(self.agent, self.teacher)
        else:
            self._update()
        return {}

    def _update(self) -> None:
        settings = self.settings
        size = min(settings.batch_size, self.config.steps - self.steps)
        random = np.random.default_rng([self.config.seed, Stream.TRAINING, self.updates])
        own = self.dagger.draw(size, random)
        batch = joined([self.mix.rows(self.position, size - own.size), own])
        if self.settings.symmetry == "augment":
            batch = batch.transformed(random.choice(symmetries_of(self.config.game.shape), size))

        with tf32(settings.precision == "tf32"):
            means = self._accumulate_gradients(as_batch(self.student, batch, self.loss))
        self._set_rate(self.learning_rate(self.updates, self.progress))
        self.optimiser.step()
        self._unread.append((size, means))
        self.sums[0] += size
        self.steps += size
        self.updates += 1
        self.position += size - own.size
        if self.measures_next:  # the wait for a GPU is training time
            self._read_losses()

    def _accumulate_gradients(self, batch: Tensors) -> Tensor:
        """Gives the means of the losses, and after them the gradient's norm before clipping."""
        self.optimiser.zero_grad()
        self.student.train()
        settings, boards, shares = self.settings, batch["boards"], []
        for start in range(0, len(boards), settings.micro_batch):
            interrupt.check()
            part = {name: column[start : start + settings.micro_batch] for name, column in batch.items()}
            with torch.autocast(boards.device.type, torch.bfloat16, enabled=settings.precision == "bf16"):
                terms = losses(self.student, part, self.loss).values()
            share = torch.stack([*terms]) * (len(part["boards"]) / len(boards))
            share[0].backward()
            shares.append(share.detach())
        self.student.eval()
        norm = torch.nn.utils.clip_grad_norm_(self.student.parameters(), settings.max_grad_norm)
        return torch.cat([torch.stack(shares).sum(dim=0), norm[None]])

    def _read_losses(self) -> None:
        """This waits for the device, so it is left until the sums or the weights are needed."""
        for size, unread in self._unread:
            *means, norm = unread.tolist()
            if not math.isfinite(means[0] + norm):
                raise Diverged(
                    f"the loss turned NaN within {self.steps:,} samples: lower distill.learning_rate"
                )
            self.sums[1:] = [total + size * mean for total, mean in zip(self.sums[1:], means, strict=True)]
        self._unread.clear()

    def _metrics(self) -> Metrics:
        self._read_losses()
        checks, (samples, *totals) = self.settings.checks, self.sums
        metrics = {f"train/{name}": total / samples for name, total in zip(LOGGED, totals, strict=True)}
        metrics["train/learning_rate"] = self.learning_rate(self.updates - 1, self.progress)
        if self.settings.dagger.share:
            metrics["train/dagger_rows"] = self.dagger.rows.size
        row = int(self.progress * _ROWS)
        if row * checks.times // _ROWS > self.rows_logged * checks.times // _ROWS:
            games = play_games(self.agent, stream_seeds(Stream.MONITORING, self.config.seed, checks.games))
            metrics |= recent_play(games.score, games.max_tile, self.config.game)
            if self.held_out.size:
                held_out = assess(self.agent, self.held_out)
                metrics |= {f"heldout/{name}": held_out[name] for name in ("agreement", "confidence", "ece")}
        self.rows_logged, self.sums = row, [0.0] * len(self.sums)
        return metrics

    def state(self) -> State:
        self._read_losses()
        arrays, facts = super().state()
        arrays |= {f"dagger.{name}": column for name, column in self.dagger.rows._asdict().items()}
        return State(arrays, facts | {"dagger_rounds": self.dagger.rounds})

    def restore(self, state: State) -> None:
        super().restore(state)
        self.dagger.rows = Rows(*(state.arrays[f"dagger.{name}"].copy() for name in Rows._fields))
        # Less of a run is behind us once it is extended.
        self.dagger.rounds = min(state.facts["dagger_rounds"], self.dagger.rounds_due(self.progress))
        self.rows_logged = min(self.rows_logged, int(self.progress * _ROWS))

    def _own_boards(self, stream: Stream) -> Rows:
        """Boards from fresh games of the student, with the teacher's labels."""
        assert self.teacher
        checks, random = self.settings.checks, np.random.default_rng([self.config.seed, stream])
        seeds = stream_seeds(stream, self.config.seed, checks.own_games)
        rows, _ = collect(self.agent, seeds, lambda boards: np.ones(len(boards), bool))
        return label(self.teacher, rows.take(random.permutation(rows.size)[: checks.boards]))

    def save(self) -> None:
        student = self.student
        if self.settings.checks.calibrate and self.progress >= 1:
            calibration = fit_calibration(self.agent, self._own_boards(Stream.CALIBRATION))
            student.spec = student.spec.model_copy(update={"calibration": calibration})
        save_model(self.folder, "student_model", student.spec, module_arrays(student))

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "parameters": sum(parameter.numel() for parameter in self.student.parameters()),
            "latency_ms": 1000 * move_latency(self.agent),
            "calibration": self.student.spec.calibration.model_dump(),
        }
        if self.held_out.size:
            summary["heldout"] = assess(self.agent, self.held_out)
        if self.teacher:
            summary["own"] = assess(self.agent, self._own_boards(Stream.DIAGNOSTICS))
        return summary
