"""All that is known of earlier formats. Files pass through here as they are read, and stay as they are."""

import json
import re
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
import yaml
from safetensors import safe_open

# The newest version of each stored format. docs/runs.md describes them.
FORMATS = {
    "run": 2,
    "config": 2,
    "result": 2,
    "checkpoint": 3,
    "model": 5,
    "dataset": 2,
    "shard": 2,
    "table": 1,
    "study": 1,
    "wandb": 1,
}

_LEARNERS = {
    "ppo": ("twenty48.learners.ppo.learner.PPOLearner", "Environment steps"),
    "teacher": ("twenty48.learners.ntuple.learner.TeacherLearner", "Moves"),
    "labels": ("twenty48.learners.labels.learner.LabelsLearner", "Rows"),
    "distill": ("twenty48.learners.distill.learner.DistillLearner", "Samples"),
}
_NETWORKS = {
    "conv": "twenty48.networks.conv.ConvNetwork",
    "afterstate": "twenty48.networks.afterstate.AfterstateNetwork",
    "transformer": "twenty48.networks.transformer.BoardTransformer",
}
_MODELS = {
    "ppo": "twenty48.networks.agent.load_agent",
    "ntuple": "twenty48.learners.ntuple.agent.load_agent",
    "student": "twenty48.learners.distill.agent.load_agent",
}
_AGENTS = {
    "random": "twenty48.evaluation.baselines.RandomAgent",
    "greedy": "twenty48.evaluation.baselines.GreedyAgent",
    "expectimax": "twenty48.search.heuristics.symmetric_agent",
    "corner": "twenty48.search.heuristics.corner_agent",
}
_GAME_POINTS = {"move_reward": 0.0, "downgrade_from": 32768}  # the only objective of 0.1.0
_INPUT_KEY = r"(labels|distill)\.(teacher\.agent|relabel|start_from|data\..+\.source)"


class Stored(NamedTuple):
    """A file's content, which a migration changes in place."""

    path: Path
    content: dict[str, Any]
    arrays: dict[str, np.ndarray]


def migrate(kind: str, version: int, stored: Stored) -> None:
    for leads_to, migration in _MIGRATIONS.get(kind, {}).items():
        if version < leads_to:
            migration(stored)


def unstamped_as_first(kind: str, content: Any) -> Any:
    """The first config.yaml had no number."""
    return {"format": 1, "file": kind} | content


def _run(stored: Stored) -> None:
    settings = stored.content["settings"]
    target, stored.content["unit"] = _LEARNERS[settings.pop("learner")]
    settings["learner._target_"] = target
    del settings["budget"]
    stored.content["eval"] = _evaluation(settings)
    stored.content["inputs"] = inputs = {}
    for key, label in settings.items():
        if re.fullmatch(_INPUT_KEY, key) and label:
            # A recipe's run was known by its own settings, which say nothing of its content.
            content = label if label.startswith(("model@", "dataset@")) else ""
            inputs[key] = {"content": content, "typed": _at(_beside(stored, "config.yaml"), key)}


def _result(stored: Stored) -> None:
    summary, settings = stored.content.get("evaluation"), _beside(stored, "run.json").get("settings", {})
    if summary and "eval.games" in settings:
        played = _evaluation(settings)
        scores = {"eval": played, "agent": "", "summary": summary}
        stored.content["evaluations"] = {"{first_seed}+{games}".format(**played): scores}


def _evaluation(settings: dict[str, Any]) -> dict[str, int]:
    return {key: settings.pop(f"eval.{key}") for key in ("games", "first_seed")}


def _config(stored: Stored) -> None:
    config = stored.content
    learner = config["learner"]
    config["learner"] = {"_target_": _LEARNERS[learner][0]}
    outputs = PurePath(config.pop("output_dir")).name
    if learner == "ppo":
        optimiser = {"name": "adam", "weight_decay": 0.0} | config.get("optimiser", {})
        config["optimiser"] = _optimiser(**optimiser)
        config["schedule"] = _schedule(**{"entropy": False} | config["schedule"])
        config |= {"model": _ppo_network(config["model"]), "terms": {}, "callbacks": {}}
    elif learner == "teacher":
        config["teacher"] = {"baseline_rate": 0, "objective": _GAME_POINTS} | config["teacher"]
    elif learner == "labels":
        labels = config["labels"]
        labels |= {"noise": labels.get("noise", 0), "relabel": _place(labels["relabel"], outputs)}
        labels["teacher"]["agent"] = _place(labels["teacher"]["agent"], outputs)
    else:
        _distill_config(stored, outputs)


def _distill_config(stored: Stored, outputs: str) -> None:
    config, distill = stored.content, stored.content["distill"]
    old = distill["optimiser"]
    config["optimiser"] = _optimiser(old["name"], betas=old["betas"], weight_decay=old["weight_decay"])
    config["schedule"] = _schedule("cosine", end=old["final_share"])
    config["network"] = _student_network(config["network"])
    # A run kept the value head that it began with, which only its checkpoint recorded.
    checkpoint = _beside(stored, "checkpoint.safetensors")
    additive = checkpoint and checkpoint["learner"].get("logit_share") is None
    distill |= {"downgrade": distill.get("downgrade", False), "relative_values": not additive}
    distill["start_from"] = _place(distill["start_from"], outputs)
    for node, key in [
        (distill["teacher"], "agent"),
        *((data, "source") for data in distill["data"].values()),
    ]:
        if node:
            node[key] = _place(node[key], outputs)


def _checkpoint(stored: Stored) -> None:
    """The structure of a network's and an optimiser's state lay in the arrays' names alone."""
    facts, names = stored.content["learner"], list(stored.arrays)

    def below(prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): name for name in names if name.startswith(prefix)}

    def as_dict(kind: str, entries: dict[str, str]) -> dict[str, Any]:
        return {"dict": [[key, {kind: name}] for key, name in entries.items()]}

    if "episode_starts" in names:  # PPO's
        network = {key.removeprefix("net."): name for key, name in below("network.").items()}
        games = {f"batch.{key}": name for key, name in below("table.").items()}
        games |= {name: name for name in below("late.").values()}
        stored.arrays["illegal_streaks"] = np.zeros_like(stored.arrays["table.lengths"])
        games["batch.illegal_streaks"] = "illegal_streaks"
        facts |= {
            "network": {"stateful": as_dict("tensor", network)},
            "games": {"stateful": as_dict("array", games)},
        }
        facts |= {
            name: {"array": name} for name in ("episode_starts", "vecnormalize.returns") if name in names
        }
        facts["stopped"] = False
    elif below("student."):
        facts.pop("logit_share", None)
        stored.arrays["dagger.played"] = moves = stored.arrays["dagger.moves"]
        stored.arrays["dagger.chances"] = np.zeros((len(moves), 4), np.float16)
        facts["student"] = {"stateful": as_dict("tensor", below("student."))}
    else:
        return
    numbers = sorted({int(key.partition(".")[0]) for key in below("optimiser.")})
    moments = {"dict": [[number, as_dict("tensor", below(f"optimiser.{number}."))] for number in numbers]}
    facts["optimiser"] = {"stateful": {"dict": [["state", moments]]}}


def _model(stored: Stored) -> None:
    """Both files: model.json has no arrays, and model.safetensors no content."""
    if "by_gain" in stored.arrays:
        for name in list(stored.arrays):
            stored.arrays[name.removeprefix("net.")] = stored.arrays.pop(name)
    if "weights" in stored.arrays:
        stored.arrays.setdefault("baseline", np.zeros(0, np.float32))
    if not stored.content:
        return
    kind, spec = stored.content.pop("kind"), stored.content["spec"]
    stored.content["_target_"] = _MODELS[kind]
    if kind == "ppo":
        spec["network"] = _ppo_network(spec.pop("model"))
        return
    spec.setdefault("objective", _GAME_POINTS)
    if kind == "student":
        share = spec.get("logit_share")
        spec |= {"logit_share": share or 0, "relative_values": share is not None}
        spec |= {"network": _student_network(spec["network"]), "downgrade": spec.get("downgrade", False)}


def _tuples_of_model(stored: Stored) -> None:
    described = _beside(stored, "model.json") if "weights" in stored.arrays else {}
    if described.get("kind") == "ntuple" or described.get("_target_") == _MODELS["ntuple"]:
        _trade_index_bits(stored, described["spec"]["tuples"], weights=1)


def _tuples_of_checkpoint(stored: Stored) -> None:
    teacher = _beside(stored, "config.yaml").get("teacher") if "coherence" in stored.arrays else None
    if isinstance(teacher, dict) and "tuples" in teacher:
        _trade_index_bits(stored, teacher["tuples"], weights=1, coherence=2)


def _trade_index_bits(stored: Stored, tuples: list[str], **numbers_for_an_index: int) -> None:
    """In tuples of five cells or more, bits 4 to 7 of an index had the place of bits 16 to 19."""
    sizes = [16 ** len(cells) * 4 ** (len(cells) % 2) for cells in tuples]
    for name, numbers in numbers_for_an_index.items():
        if max(map(len, tuples)) < 5 or not (old := stored.arrays[name]).size or old.size % sum(sizes):
            continue  # the reader refuses tables that do not fit
        stored.arrays[name] = new = old.copy()
        for stage in new.reshape(-1, sum(sizes), numbers):
            for cells, table in zip(tuples, np.split(stage, np.cumsum(sizes)[:-1]), strict=True):
                for part in table.reshape(-1, 16, 256, 16, 16 * numbers) if len(cells) > 4 else ():
                    part[:] = part.swapaxes(0, 2)


def _dataset(stored: Stored) -> None:
    stored.content["objective"] = _GAME_POINTS


def _ppo_network(model: dict[str, Any]) -> dict[str, Any]:
    kind = model.pop("kind")
    return {"_target_": _NETWORKS[kind]} | ({"gains": True} if kind == "afterstate" else {}) | model


def _student_network(network: dict[str, Any]) -> dict[str, Any]:
    if "widths" in network:
        network["hidden"] = network.pop("widths")
    return {"_target_": _NETWORKS[network.pop("kind")]} | network


def _optimiser(name: str, **arguments: Any) -> dict[str, Any]:
    return {"_target_": f"twenty48.networks.optimisers.{name}", "name": name, **arguments}


def _schedule(shape: str, **arguments: Any) -> dict[str, Any]:
    return {"_target_": f"twenty48.networks.schedules.{shape}", "shape": shape, **arguments}


def _place(source: str | None, outputs: str) -> Any:
    """An input had a name, or an absolute path. One in the same `outputs` folder has moved with the run."""
    if source in _AGENTS:
        return {"_target_": _AGENTS[source]}
    parts = PurePath(source or "").parts
    if parts[-3:-1] == ("twenty48", "models"):
        return parts[-1]
    return (
        f"../../{parts[-2]}/{parts[-1]}"
        if parts[-3:-2] == (outputs,) or parts[-2:-1] == ("runs",)
        else source
    )


def _beside(stored: Stored, name: str) -> dict[str, Any]:
    """The content of another file of the same run, as it was written."""
    if not (path := stored.path.with_name(name)).exists():
        return {}
    if path.suffix == ".safetensors":
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["twenty48"])
    return (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_bytes())


def _at(tree: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        tree = (tree or {}).get(key)
    return tree if isinstance(tree, str) else None


# By the version that each leads to. A shard of version 1 only lacks arrays that are optional.
_MIGRATIONS = {
    "run": {2: _run},
    "result": {2: _result},
    "config": {2: _config},
    "checkpoint": {2: _checkpoint, 3: _tuples_of_checkpoint},
    "model": {4: _model, 5: _tuples_of_model},
    "dataset": {2: _dataset},
}
