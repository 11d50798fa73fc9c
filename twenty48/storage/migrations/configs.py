"""Earlier config.yaml files."""

from pathlib import PurePath
from typing import Any

from twenty48.storage.migrations.models import GAME_POINTS, ppo_network, student_network
from twenty48.storage.migrations.names import use_stable_names
from twenty48.storage.migrations.stored import Stored, beside

LEARNERS = {
    "ppo": ("twenty48.learners.ppo.learner.PPOLearner", "Environment steps"),
    "teacher": ("twenty48.learners.ntuple.learner.TeacherLearner", "Moves"),
    "labels": ("twenty48.learners.labels.learner.LabelsLearner", "Rows"),
    "distill": ("twenty48.learners.distill.learner.DistillLearner", "Samples"),
}


_AGENTS = {
    "random": "twenty48.evaluation.baselines.RandomAgent",
    "greedy": "twenty48.evaluation.baselines.GreedyAgent",
    "expectimax": "twenty48.search.heuristics.symmetric_agent",
    "corner": "twenty48.search.heuristics.corner_agent",
}
_PICKED = {"optimiser": ("adam", "adamw", "soap"), "schedule": ("constant", "linear", "cosine")}
_IN_PARTS = ("name", "betas", "weight_decay", "final_share")  # `optimiser` and `schedule` hold these too
_PUBLISHED_CHANNELS = 128


def _config(stored: Stored) -> None:
    config = stored.content
    learner = config["learner"]
    config["learner"] = {"_target_": LEARNERS[learner][0]}
    outputs = PurePath(config.pop("output_dir")).name
    if learner == "ppo":
        optimiser = {"name": "adam", "weight_decay": 0.0} | config.get("optimiser", {})
        config["optimiser"] = _optimiser(**optimiser)
        config["schedule"] = _schedule(**{"entropy": False} | config["schedule"])
        config |= {"model": ppo_network(config["model"]), "terms": {}, "callbacks": {}}
    elif learner == "teacher":
        config["teacher"] = {"baseline_rate": 0, "objective": GAME_POINTS} | config["teacher"]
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
    config["network"] = student_network(config["network"])
    # A run kept the value head that it began with, which only its checkpoint recorded.
    checkpoint = beside(stored, "checkpoint.safetensors")
    additive = checkpoint and checkpoint["learner"].get("logit_share") is None
    distill |= {"downgrade": distill.get("downgrade", False), "relative_values": not additive}
    distill["start_from"] = _place(distill["start_from"], outputs)
    for node, key in [
        (distill["teacher"], "agent"),
        *((data, "source") for data in distill["data"].values()),
    ]:
        if node:
            node[key] = _place(node[key], outputs)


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


def _one_key_for_each_thing(stored: Stored) -> None:
    """Release 0.4.0 had a second way to say each of these, or an option that is gone."""
    config = stored.content
    learner = config["learner"]["_target_"]
    for part, picker in (("optimiser", "name"), ("schedule", "shape")):
        node = config.get(part)
        if isinstance(node, dict) and node.get(picker) in _PICKED[part] and node.pop(picker) == "constant":
            node.pop("end", None)
    (config["study"] or {}).pop("extra_seeds", None)
    if learner == LEARNERS["ppo"][0]:
        config["network"] = network = config.pop("model")
        if was_narrow(config["budget"], network["_target_"], network.get("channels")):
            config["form"] = "narrow"
    elif learner == LEARNERS["distill"][0]:
        distill = config["distill"]
        distill |= {key: value for key, value in distill.pop("optimiser").items() if key not in _IN_PARTS}
        if distill["precision"] == "auto":
            distill["precision"] = "float32"
    # An option that would still act stays, so that resuming is refused by its name.
    elif learner == LEARNERS["labels"][0]:
        del config["labels"]["late_from"]
        if not config["labels"]["late_keep"]:
            del config["labels"]["late_keep"]
    elif learner == LEARNERS["teacher"][0]:
        has_begun = stored.path.with_name("checkpoint.safetensors").exists()
        if has_begun or not config["teacher"]["initial_value"]:
            del config["teacher"]["initial_value"]
    use_stable_names(config)


def was_narrow(budget: str, network: str, channels: Any) -> bool:
    return budget != "full" and network.endswith(".ConvNetwork") and channels < _PUBLISHED_CHANNELS


MIGRATIONS = {"config": {2: _config, 3: _one_key_for_each_thing}}
