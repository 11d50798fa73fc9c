"""`start_from`: beginning with the weights of another run's network, whichever learner trained it."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from torch import nn

from twenty48.core.errors import InputError
from twenty48.core.parts import TARGET
from twenty48.core.settings import checked
from twenty48.evaluation.loading import model_folder
from twenty48.game.settings import Game
from twenty48.learners.settings import ModelSource, RunConfig
from twenty48.networks.contract import Network
from twenty48.networks.weights import load_module
from twenty48.storage import record
from twenty48.storage.files import Arrays, read_arrays, read_json

_PREFIXES = {"network_model": "", "student_model": "net."}  # of the network's weights, by the kind of model


class StoredNetwork(NamedTuple):
    spec: dict[str, Any]
    weights: Arrays
    other_weights: Arrays  # a student's own, outside its network


def stored_network(source: str) -> StoredNetwork:
    """Nothing is imported for this, so it needs no trust."""
    folder = model_folder(source)
    description = read_json(folder / record.MODEL_SPEC, "model")
    if (prefix := _PREFIXES.get(description.get(TARGET, ""))) is None:
        raise InputError(f"start_from={source} holds no neural network")
    arrays, _ = read_arrays(folder / record.MODEL, "model")
    weights = {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}
    others = {name: each for name, each in arrays.items() if not name.startswith(prefix)}
    return StoredNetwork(description["spec"], weights, others)


class NetworkRun(RunConfig):
    """The config of a learner that trains a network. That learner calls `load_start` on it."""

    network: Network
    start_from: ModelSource | None = None

    @property
    def turns_boards(self) -> bool:
        """Whether the network sees each board in its canonical orientation."""
        return bool(self.network.root.get("canonical"))

    def load_start(self, network: nn.Module) -> None:
        """Give a network that has just been built the weights of `start_from`, if that is set."""
        if self.start_from:
            load_module(network, stored_network(self.start_from).weights)

    def check_inputs(self, recipes: Mapping[str, RunConfig]) -> None:
        if (source := recipes.get("start_from")) is not None:
            if not isinstance(source, NetworkRun):
                raise InputError("start_from: its recipe trains no neural network")
            part, game, turned = source.network.root, source.game, source.turns_boards
            shapes = source.network.shapes(game)
        elif self.start_from:
            spec, weights, _ = stored_network(self.start_from)
            part, game = spec["network"], checked(Game, spec.get("game", {}))
            turned = spec.get("canonical") or part.get("canonical")
            shapes = {name: each.shape for name, each in weights.items()}
        else:
            return
        if misfits := shapes.items() ^ self.network.shapes(self.game).items():
            cause = _difference(part, self.network.root) or f"{min(misfits)[0]} does not fit"
            if game.shape != self.game.shape:
                cause = f"its game is {game}, and this one is {self.game}"
            raise InputError(f"start_from has weights of another shape: {cause}")
        if turned and not self.turns_boards:
            raise InputError(
                "start_from was trained on boards in their canonical orientation, and would play badly here: "
                "set network.canonical=true, or distill.symmetry=canonical for a student"
            )


def _difference(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    """In the settings of two networks. No shape depends on `canonical`."""
    if theirs[TARGET] != ours[TARGET]:
        return f"its network is {theirs[TARGET]}, and this one is {ours[TARGET]}"
    keys = [key for key in theirs if theirs[key] != ours.get(key) and key != "canonical"]
    words = [f"network.{key}={json.dumps(theirs[key], separators=(',', ':'))}" for key in keys]
    return f"it has {' '.join(words)}" if words else ""
