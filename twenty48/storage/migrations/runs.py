"""Earlier run.json and result.json files."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from safetensors import SafetensorError, safe_open

from twenty48.core.settings import flatten
from twenty48.storage.migrations import configs
from twenty48.storage.migrations.stored import Stored, beside, put

_UNITS = {"ppo": "Environment steps", "teacher": "Moves", "labels": "Rows", "distill": "Samples"}


def add_inputs(stored: Stored) -> None:
    settings, typed = stored.content["settings"], flatten(beside(stored, "config.yaml"))
    inputs = {
        # A recipe's run was known by its own settings, which say nothing of its content.
        key: {"content": label if label.startswith(("model@", "dataset@")) else "", "typed": typed.get(key)}
        for key, label in settings.items()
        if re.fullmatch(configs.INPUT_KEY, key) and label
    }
    stored.content.update(unit=_UNITS[settings["learner"]], eval=_evaluation(settings), inputs=inputs)
    _as_config(configs.to_parts, stored)


def to_present_keys(stored: Stored) -> None:
    _as_config(configs.to_one_key_for_each_thing, stored)
    if start := stored.content["inputs"].pop("distill.start_from", None):
        stored.content["inputs"]["start_from"] = start


def _as_config(migration: Callable[[Stored], None], stored: Stored) -> None:
    """Take the settings through a step of config.yaml's."""
    config = {"budget": beside(stored, "result.json").get("budget", "full")}
    for key, value in stored.content["settings"].items():
        put(config, key, value)
    migration(stored._replace(content=config))
    del config["budget"]
    stored.content["settings"] = flatten(config)


def add_evaluations(stored: Stored) -> None:
    summary, settings = stored.content.get("evaluation"), beside(stored, "run.json").get("settings", {})
    if summary and "eval.games" in settings:
        played = _evaluation(settings)
        scores = {"eval": played, "agent": "", "summary": summary}
        stored.content["evaluations"] = {"{first_seed}+{games}".format(**played): scores}


def add_measures(stored: Stored) -> None:
    result = stored.content
    result |= {"cpu_seconds": result.get("train_seconds", 0), "clock": "wall"}
    result["progress"] = float(result["status"] == "finished")
    if (path := stored.path.with_name("model.safetensors")).is_file():
        with suppress(SafetensorError), safe_open(path, "numpy") as file:  # loading it will name the damage
            shapes = [file.get_slice(name).get_shape() for name in file.keys()]  # noqa: SIM118
            stored.content["parameters"] = sum(map(math.prod, shapes))


def _evaluation(settings: dict[str, Any]) -> dict[str, int]:
    return {key: settings.pop(f"eval.{key}") for key in ("games", "first_seed")}
