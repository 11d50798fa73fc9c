"""Earlier config.yaml files. The settings in run.json take the same steps, but lack the unused keys."""

import re
from pathlib import PurePath
from typing import Any

from twenty48.core.settings import flatten
from twenty48.storage.migrations.models import GAME_POINTS, network_part
from twenty48.storage.migrations.stored import Stored, beside, put, use_stable_names

INPUT_KEY = r"(labels|distill)\.(teacher\.agent|relabel|start_from|data\..+\.source)"

_LEARNERS = {
    "ppo": "PPOLearner",
    "teacher": "TeacherLearner",
    "labels": "LabelsLearner",
    "distill": "DistillLearner",
}
_AGENTS = {
    "random": "RandomAgent",
    "greedy": "GreedyAgent",
    "expectimax": "symmetric_agent",
    "corner": "corner_agent",
}
_PICKED = {"optimiser": ("adam", "adamw", "soap"), "schedule": ("constant", "linear", "cosine")}
_IN_PARTS = ("name", "betas", "weight_decay", "final_share")  # `optimiser` and `schedule` hold these too
_PUBLISHED_CHANNELS = 128


def to_parts(stored: Stored) -> None:
    """Up to 0.3.0, words such as `kind: conv` chose among our own parts."""
    config = stored.content
    learner = config["learner"]
    config["learner"] = {"_target_": _LEARNERS[learner]}
    if learner == "ppo":
        optimiser = {"name": "adam", "weight_decay": 0.0} | config.get("optimiser", {})
        config["optimiser"] = {"_target_": optimiser["name"]} | optimiser
        config["schedule"] = {"_target_": config["schedule"]["shape"], "entropy": False} | config["schedule"]
        config |= {"model": network_part(config["model"], of_ppo=True), "terms": {}, "callbacks": {}}
    elif learner == "teacher":
        config["teacher"] = {"baseline_rate": 0, "objective": GAME_POINTS} | config["teacher"]
    elif learner == "labels":
        config["labels"].setdefault("noise", 0)
    else:
        old = config["distill"]["optimiser"]
        config["optimiser"] = {"_target_": old["name"]} | {key: old[key] for key in ("betas", "weight_decay")}
        config["schedule"] = {"_target_": "cosine", "end": old["final_share"]}
        config["network"] = network_part(config["network"])
        # A run kept the value head that it began with, which only its checkpoint recorded.
        checkpoint = beside(stored, "checkpoint.safetensors")
        additive = checkpoint and checkpoint["learner"].get("logit_share") is None
        config["distill"] = {"downgrade": False, "relative_values": not additive} | config["distill"]


def to_one_key_for_each_thing(stored: Stored) -> None:
    """Release 0.4.0 had a second way to say each of these, or an option that is gone."""
    config = stored.content
    use_stable_names(config)
    for part, picker in (("optimiser", "name"), ("schedule", "shape")):
        node = config.get(part)
        if isinstance(node, dict) and node.get(picker) in _PICKED[part] and node.pop(picker) == "constant":
            node.pop("end", None)
    match config["learner"]["_target_"]:
        case "PPOLearner":
            config["ppo"] |= {"target_kl": None, "clip_range_vf": None, "normalize_advantage": True}
            config["network"] = network = config.pop("model")
            is_narrow = network["_target_"] == "ConvNetwork" and network["channels"] < _PUBLISHED_CHANNELS
            if is_narrow and config["budget"] != "full":
                config["form"] = "narrow"
        case "DistillLearner":
            distill = config["distill"]
            distill |= {key: value for key, value in distill.pop("optimiser").items() if key not in _IN_PARTS}
            config["start_from"] = distill.pop("start_from", None)
            if seconds := distill.pop("seconds", None):
                config["seconds"] = seconds
            if distill["precision"] == "auto":
                distill["precision"] = "float32"
        # An option that would still act stays, so that resuming is refused by its name.
        case "LabelsLearner" if not config["labels"].get("late_keep"):
            config["labels"].pop("late_keep", None)
            config["labels"].pop("late_from", None)
        case "TeacherLearner" if not config["teacher"].get("initial_value"):
            config["teacher"].pop("initial_value", None)


def to_relative_inputs(stored: Stored) -> None:
    config = stored.content
    outputs = PurePath(config.pop("output_dir")).name
    for key, source in flatten(config).items():
        if re.fullmatch(INPUT_KEY, key) and source:
            put(config, key, _place(source, outputs))
    to_parts(stored)


def _place(source: str, outputs: str) -> Any:
    """An input had a name, or an absolute path. One in the same `outputs` folder has moved with the run."""
    if source in _AGENTS:
        return {"_target_": _AGENTS[source]}
    parts = PurePath(source).parts
    if parts[-3:-1] == ("twenty48", "models"):
        return parts[-1]
    has_moved = parts[-3:-2] == (outputs,) or parts[-2:-1] == ("runs",)
    return f"../../{parts[-2]}/{parts[-1]}" if has_moved else source


def to_present_keys(stored: Stored) -> None:
    to_one_key_for_each_thing(stored)
    (stored.content["study"] or {}).pop("extra_seeds", None)
    has_begun = stored.path.with_name("checkpoint.safetensors").exists()
    if has_begun and stored.content["learner"]["_target_"] == "TeacherLearner":
        stored.content["teacher"].pop("initial_value", None)  # it has done its work
