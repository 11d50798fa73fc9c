"""Double DQN as a learner. The network's four logits serve as action values.

my_dqn.report.yaml says what reports show of its metrics.
"""

import copy
from pathlib import Path

import numpy as np
import torch

import twenty48
from twenty48.envs.sb3 import Game2048VecEnv


class DQNSettings(twenty48.Settings):
    n_envs: int
    batch_size: int
    buffer_size: int
    learning_rate: float
    gamma: float
    epsilon: float
    tau: float


class DQNRun(twenty48.NetworkRun):
    optimiser: twenty48.Optimiser
    schedule: twenty48.Schedule
    reward: dict[str, float]
    dqn: DQNSettings


class DQN(twenty48.Learner):
    config_class = DQNRun
    checkpointed = ("network", "target", "optimiser", "games", "buffer", "scores")

    def __init__(self, config: DQNRun, folder: Path) -> None:
        super().__init__(config, folder)
        self.dqn, self.schedule = config.dqn, config.schedule.function()
        self.network = config.network.build(config.game).to(config.device)
        config.load_start(self.network)
        self.target = copy.deepcopy(self.network)
        self.optimiser = config.optimiser.build(self.network, self.dqn.learning_rate)
        self.games = Game2048VecEnv(
            self.dqn.n_envs,
            seed=config.seed,
            reward=config.reward,
            observation="exponents",
            **config.game.model_dump(),
        )
        self.games.reset()
        size = self.dqn.buffer_size
        self.buffer = {
            "boards": np.zeros((size, *config.game.shape), np.uint8),
            "moves": np.zeros(size, np.int64),
            "rewards": np.zeros(size, np.float32),
            "next_boards": np.zeros((size, *config.game.shape), np.uint8),
            "next_legal": np.zeros((size, 4), bool),  # all false once the game is over
        }
        self.scores: list[int] = []  # of the last 100 games

    def advance(self) -> dict[str, float]:
        for group in self.optimiser.param_groups:
            group["lr"] = self.dqn.learning_rate * self.schedule(self.steps / self.config.steps)
        updates = []
        while len(updates) < 20 and not self.finished:
            self.play()
            updates.append(self.learn())
        loss, value = np.mean(updates, axis=0)
        metrics = {"train/loss": loss, "train/action_value": value}
        if self.scores:
            metrics["play/score"] = np.mean(self.scores)
        return metrics

    @torch.no_grad()
    def play(self) -> None:
        """One ε-greedy move in each game. The global generators are seeded for us, so runs resume exactly."""
        boards, legal = self.games.observe(), self.games.action_masks()
        values = self.network(self.tensor(boards))[0].cpu()
        exploring = torch.rand(len(boards), 1) < self.dqn.epsilon
        values = torch.where(exploring, torch.rand_like(values), values)
        moves = np.where(legal, values.numpy(), -np.inf).argmax(axis=1)
        next_boards, rewards, over, infos = self.games.step(moves)
        rows = (self.steps + np.arange(len(boards))) % self.dqn.buffer_size
        columns = (boards, moves, rewards, next_boards, self.games.action_masks() & ~over[:, None])
        for stored, column in zip(self.buffer.values(), columns, strict=True):
            stored[rows] = column
        self.scores = [*self.scores, *(info["episode"]["r"] for info in infos if info)][-100:]
        self.steps += len(boards)

    def learn(self) -> tuple[float, float]:
        """One update. Returns its loss, and the mean value of its moves."""
        rows = torch.randint(min(self.steps, self.dqn.buffer_size), (self.dqn.batch_size,)).numpy()
        boards, moves, rewards, next_boards, legal = (
            self.tensor(each[rows]) for each in self.buffer.values()
        )
        with torch.no_grad():
            best = self.network(next_boards)[0].masked_fill(~legal, -torch.inf).argmax(dim=1, keepdim=True)
            later = self.target(next_boards)[0].gather(1, best)[:, 0] * legal.any(dim=1)
        values = self.network(boards)[0].gather(1, moves[:, None])[:, 0]
        loss = torch.nn.functional.huber_loss(values, rewards + self.dqn.gamma * later)
        if not loss.isfinite():
            raise twenty48.Diverged(f"the loss is {loss.item()} at step {self.steps:,}")
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        for old, new in zip(self.target.parameters(), self.network.parameters(), strict=True):
            old.data.lerp_(new.data, self.dqn.tau)
        return loss.item(), values.mean().item()

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.config.device)

    def save(self) -> None:
        twenty48.save_network(self.folder, self.config.network, self.network, self.config.game)
