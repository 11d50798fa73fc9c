"""Walking a checked config by the keys that its run uses."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel

from twenty48.core.names import dotted_path
from twenty48.core.parts import Part, targets
from twenty48.core.settings import Settings, flatten
from twenty48.game.settings import STANDARD
from twenty48.learners.settings import AgentChoice, InputLocation, Recipe, RunConfig
from twenty48.runs.identity import DESCRIPTIVE, OPERATIONAL

Key = tuple[str | int, ...]


def leaves(node: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """What decides a config's run besides its seed. Parts and inputs come whole."""
    children: Iterable[tuple[str | int, Any]]
    if isinstance(node, dict):
        children = [(str(name), child) for name, child in node.items()]
    elif isinstance(node, list | tuple) and any(isinstance(each, BaseModel | InputLocation) for each in node):
        children = enumerate(node)
    elif isinstance(node, BaseModel) and not isinstance(node, Part | Recipe):
        unused = (*node.unused(), *node.outside_identity) if isinstance(node, Settings) else ()
        children = [(name, child) for name, child in node if name not in unused]
    else:
        yield key, node
        return
    for name, child in children:
        if key or name not in (*OPERATIONAL, *DESCRIPTIVE, "seed"):
            yield from leaves(child, (*key, name))


def settings_in_use(config: RunConfig, contents: dict[str, str]) -> dict[str, Any]:
    """By dotted key. `contents` stands in for the inputs' locations."""
    values: Any = config.model_dump(mode="json")
    settings: dict[str, Any] = {}
    for key, leaf in leaves(config):
        if key[0] == "game" and config.game == STANDARD:
            continue  # as in earlier runs, which had no such keys
        value = reduce(getitem, key, values)
        if isinstance(leaf, Part):
            value = {name: each for name, each in value.items() if name not in leaf.unused()}
        settings |= flatten({dotted(key): contents.get(dotted(key), value)})
    if config.seconds:  # what fits into them depends on the device
        settings["device"] = config.device
    else:
        del settings["seconds"]  # as in earlier runs, which had no such key
    return settings | config.eval.in_training


def targets_in_use(config: RunConfig) -> set[str]:
    """The dotted paths of its parts."""
    parts = [leaf for _, leaf in leaves(config) if isinstance(leaf, Part)] + config.implied_parts()
    return {dotted_path(target) for part in parts for target in targets(part.root)}


def agent_choices(node: object) -> Iterator[AgentChoice]:
    if isinstance(node, AgentChoice):
        yield node
    elif isinstance(node, Settings):
        for _, child in node:
            yield from agent_choices(child)


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def with_value(values: Any, key: Key, value: Any) -> Any:
    """A copy of plain containers, with one value changed."""
    if not key:
        return value
    copy = values.copy()
    copy[key[0]] = with_value(
        values.get(key[0], {}) if isinstance(values, dict) else values[key[0]], key[1:], value
    )
    return copy
