"""Earlier run.json and result.json files."""

import math
import re
from contextlib import suppress
from typing import Any

from safetensors import SafetensorError, safe_open

from twenty48.storage.migrations.configs import LEARNERS, was_narrow
from twenty48.storage.migrations.names import use_stable_names
from twenty48.storage.migrations.stored import Stored, beside

_INPUT_KEY = r"(labels|distill)\.(teacher\.agent|relabel|start_from|data\..+\.source)"
_NEW_IN_PPO = {"ppo.target_kl": None, "ppo.clip_range_vf": None, "ppo.normalize_advantage": True}


def _run(stored: Stored) -> None:
    settings = stored.content["settings"]
    target, stored.content["unit"] = LEARNERS[settings.pop("learner")]
    settings["learner._target_"] = target
    del settings["budget"]
    stored.content["eval"] = _evaluation(settings)
    stored.content["inputs"] = inputs = {}
    for key, label in settings.items():
        if re.fullmatch(_INPUT_KEY, key) and label:
            # A recipe's run was known by its own settings, which say nothing of its content.
            content = label if label.startswith(("model@", "dataset@")) else ""
            inputs[key] = {"content": content, "typed": _at(beside(stored, "config.yaml"), key)}


def _renamed_keys(stored: Stored) -> None:
    """For reports. To accept a run, its settings are worked out anew from its config."""
    settings = stored.content["settings"]
    for gone in ("teacher.initial_value", "labels.late_keep"):
        if not settings.get(gone):
            settings.pop(gone, None)
    if settings["learner._target_"] == LEARNERS["ppo"][0]:
        budget = beside(stored, "result.json").get("budget", "full")
        if was_narrow(budget, settings.get("model._target_", ""), settings.get("model.channels")):
            settings["form"] = "narrow"
        settings = _NEW_IN_PPO | _with_prefix(settings, "model.", "network.")
    stored.content["settings"] = _with_prefix(settings, "distill.optimiser.", "distill.")
    use_stable_names(stored.content["settings"])


def _with_prefix(settings: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {re.sub(f"^{re.escape(old)}", new, key): value for key, value in settings.items()}


def _result(stored: Stored) -> None:
    summary, settings = stored.content.get("evaluation"), beside(stored, "run.json").get("settings", {})
    if summary and "eval.games" in settings:
        played = _evaluation(settings)
        scores = {"eval": played, "agent": "", "summary": summary}
        stored.content["evaluations"] = {"{first_seed}+{games}".format(**played): scores}


def _parameters(stored: Stored) -> None:
    if (path := stored.path.with_name("model.safetensors")).is_file():
        with suppress(SafetensorError), safe_open(path, "numpy") as file:  # loading it will name the damage
            shapes = [file.get_slice(name).get_shape() for name in file.keys()]  # noqa: SIM118
            stored.content["parameters"] = sum(map(math.prod, shapes))


def _evaluation(settings: dict[str, Any]) -> dict[str, int]:
    return {key: settings.pop(f"eval.{key}") for key in ("games", "first_seed")}


def _at(tree: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        tree = (tree or {}).get(key)
    return tree if isinstance(tree, str) else None


MIGRATIONS = {"run": {2: _run, 3: _renamed_keys}, "result": {2: _result, 3: _parameters}}
