"""Agents by name, class, folder or URL."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from twenty48.core.answers import agree, ask, fixed_boards, repeatable_answers
from twenty48.core.errors import InputError
from twenty48.core.names import stable_name
from twenty48.core.parts import TARGET, Part, blaming, imported, parameter_names
from twenty48.core.settings import Settings, checked
from twenty48.core.sources import CONF, PACKAGE
from twenty48.core.trust import require_trust
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.remote import RemoteAgent
from twenty48.game.batch import legal_moves
from twenty48.game.boards import sample_boards
from twenty48.game.settings import STANDARD, Game, GameChanges
from twenty48.storage import record
from twenty48.storage.files import (
    Arrays,
    file_digest,
    link_or_copy,
    read_arrays,
    read_json,
    write_arrays,
    write_json,
)

SHIPPED = PACKAGE / "models"

_MODEL_TOLERANCE = 1e-3  # a model that is refused by mistake costs more than a run that is trained again


class _Description(Settings):
    """model.json. Models of releases up to 0.4.0 have no answers."""

    loader: str = Field(alias="_target_")
    spec: Any
    tables: Annotated[list[str], Field(max_length=64)] = []  # noqa: RUF012 (their digests)
    answers: list[float] = []  # noqa: RUF012
    game: Game | None = None  # that it was trained on. None: as its loader says, or else the standard one


class AgentPart(Part):
    """A class or a function that makes an `Agent`."""

    def build(self, game: GameChanges = None, **options: Any) -> Agent:
        """A factory that has a parameter `game` gets the game."""
        with blaming(self.target):
            options["game"] = None if "game" in self.root else STANDARD.changed(game)
            agent = _build(self.target, partial(self.factory, **self.arguments), options)
            self.expect(isinstance(agent, Agent), "make a twenty48.Agent", agent)
            boards = sample_boards(3, agent.game_to_play(game))
            given = agent.preferences(boards)
            fits = isinstance(given, np.ndarray) and given.shape == (3, 4) and given.dtype.kind in "biuf"
            self.expect(fits, "give preferences as a NumPy array [3, 4] for 3 boards", given)
            agent.masked_preferences(boards, legal_moves(boards))
        return agent

    def outputs(self, game: Game) -> np.ndarray:
        return agent_outputs(self.build(game), fixed_boards(shape=game.shape))


def agent_outputs(agent: Agent, boards: np.ndarray) -> np.ndarray:
    return np.where(legal_moves(boards), agent.preferences(boards), 0)


def _model_outputs(agent: Agent) -> np.ndarray:
    return agent_outputs(agent, fixed_boards(shape=agent.game_to_play().shape))


def save_model(
    folder: Path, loader: str, spec: Settings, arrays: Arrays, tables: Sequence[Path] = ()
) -> None:
    """`loader` names a function that makes an agent from the spec, as JSON, and the arrays.

    Among those it finds the files of `tables`, which the folder gets too, as `table-0` and so on.
    """
    write_arrays(folder / record.MODEL, "model", arrays)
    description: dict[str, Any] = {TARGET: stable_name(loader), "spec": spec.model_dump(mode="json")}
    for number, table in enumerate(tables):
        description.setdefault("tables", []).append(file_digest(table))
        link_or_copy(table, folder / record.MODEL_TABLE.format(number))
    write_json(folder / record.MODEL_SPEC, "model", description)


def record_answers(folder: Path, game: Game = STANDARD) -> None:
    """Add to a new model its game, and what it answers now, which every later load checks."""
    path = folder / record.MODEL_SPEC
    description = read_json(path, "model") | {"game": game.model_dump()}
    answers = repeatable_answers(partial(_model_outputs, _stored_agent(folder, {}, game)))
    write_json(path, "model", description | {"answers": answers})


def model_tables(folder: Path) -> list[Path]:
    """The files of the tables that a model plays with, each checked."""
    digests = _description(folder).tables
    paths = [folder / record.MODEL_TABLE.format(number) for number in range(len(digests))]
    for path, digest in zip(paths, digests, strict=True):
        if file_digest(path) != digest:
            raise InputError(
                f"{path} is damaged: build its table anew and copy that here, which keeps the weights"
            )
    return paths


def agent_names(config_dirs: Sequence[Path] = ()) -> list[str]:
    return sorted({*(path.stem for path in _agent_files(config_dirs)), *shipped_models()})


def shipped_models() -> list[str]:
    return [spec.parent.name for spec in SHIPPED.glob(f"*/{record.MODEL_SPEC}")]


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.startswith(("http://", "https://"))


def find_agent(source: Any, config_dirs: Sequence[Path] = ()) -> AgentPart | str | Path:
    """What a user has given, as a part, a URL or a model's folder."""
    if isinstance(source, AgentPart) or is_url(source):
        return source
    if isinstance(source, dict):
        return checked(AgentPart, source)
    if isinstance(source, str):
        files = [path for path in _agent_files(config_dirs) if path.stem == source]
        if files and (rivals := [*files[1:], *SHIPPED.glob(str(source))]):
            raise InputError(f"the agent {source} is both {files[0]} and {rivals[0]}: rename yours")
        if files:
            return checked(AgentPart, _read_node(files[0]), origin=files[0])
        is_dotted = re.fullmatch(r"[^\W\d]\w*(\.\w+)+", source) and not os.path.exists(source)  # noqa: PTH110
        if is_dotted and (source.startswith("__main__.") or find_spec(source.partition(".")[0])):
            return checked(AgentPart, {TARGET: source})
    return model_folder(source, config_dirs)


def model_folder(source: str | os.PathLike[str], config_dirs: Sequence[Path] = ()) -> Path:
    """The folder of a shipped model's name, of a run, or of one of its model files."""
    path = SHIPPED / str(source) if source in shipped_models() else Path(str(source)).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on over-long names)
        raise InputError(
            f"no agent at {source}: give a run folder, a class such as my_ideas.MyAgent, "
            f"or one of {', '.join(agent_names(config_dirs))}"
        )
    if path.is_file():
        if path.name not in (record.MODEL, record.MODEL_SPEC):
            raise InputError(f"{path} is not a twenty48 model: give the folder that holds {record.MODEL}")
        path = path.parent
    if not (path / record.MODEL_SPEC).exists():
        raise InputError(
            f"{path} holds no model ({record.MODEL_SPEC} is missing): give a finished run's folder"
        )
    return path


def load_agent(source: Any, game: GameChanges = None, step: int | None = None, **options: Any) -> Agent:
    """An agent that can play `game`. Options that are None are left out, as is a `device` of no use."""
    found = find_agent(source) if step is None else _kept_model(source, step)
    if isinstance(found, AgentPart):
        return found.build(game, **options)
    if isinstance(found, str):
        agent: Agent = _build(found, partial(RemoteAgent, found), options)
    else:
        agent = _unchanged_model(found, options)
    try:
        agent.game_to_play(game)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return agent


def _kept_model(run: Any, step: int) -> Path:
    if not (kept := record.kept_models(Path(str(run)).expanduser())):
        raise InputError(f"{run} has no models by step: give the folder of a run with eval.keep=true")
    if step not in kept:
        raise InputError(f"{run} has no model of step {step!r}: its steps are {', '.join(map(str, kept))}")
    return kept[step]


def _unchanged_model(found: Path, options: dict[str, Any]) -> Agent:
    agent = _stored_agent(found, options)
    if answers := _description(found).answers:
        is_as_saved = all(value in (None, "cpu") for value in options.values())
        as_saved = agent if is_as_saved else _stored_agent(found, {})
        with blaming(f"playing {found}"):
            now = ask(partial(_model_outputs, as_saved))
        if not agree(answers, now, _MODEL_TOLERANCE):
            kept = found / record.SOURCE
            raise InputError(
                f"{found} no longer plays as it did when it was trained: its code or its files have changed"
                + (f". The code that trained it is in {kept}" if kept.exists() else "")
            )
    return agent


def _description(folder: Path) -> _Description:
    path = folder / record.MODEL_SPEC
    return checked(_Description, read_json(path, "model"), origin=f"{path} is damaged")


def _stored_agent(folder: Path, options: dict[str, Any], run_game: Game | None = None) -> Agent:
    """`run_game` is for a new model, which does not record its game yet."""
    path = folder / record.MODEL_SPEC
    require_trust(read_json(path, "model"), path)
    description = _description(folder)
    arrays, _ = read_arrays(folder / record.MODEL, "model")
    for table in model_tables(folder):
        arrays[table.stem] = read_arrays(table, "table")[0].get("chances", np.empty(0))
    with blaming(f"loading {folder}"):
        agent = _build(folder, partial(imported(description.loader), description.spec, arrays), options)
    if not isinstance(agent, Agent):
        raise InputError(f"{path} names {description.loader}, which should make a twenty48.Agent")
    if run_game and agent.game not in (None, run_game):
        raise InputError(
            f"the learner saved a model of the game {agent.game}, and its run's game is {run_game}: "
            "it should give config.game to its environments, its network and save_network"
        )
    agent.game = agent.game_to_play(run_game or description.game)
    return agent


def _agent_files(config_dirs: Sequence[Path]) -> list[Path]:
    return [path for folder in dict.fromkeys([*config_dirs, CONF]) for path in folder.glob("agent/*.y*ml")]


def _read_node(path: Path) -> Any:
    from omegaconf import OmegaConf

    with blaming(f"reading {path}"):
        return OmegaConf.to_container(OmegaConf.create(path.read_text(encoding="utf-8-sig")), resolve=True)


def _build(name: object, factory: Callable[..., Any], options: dict[str, Any]) -> Any:
    accepted = parameter_names(factory)
    given = {key: value for key, value in options.items() if value is not None}
    if unknown := sorted(given.keys() - {*accepted, "device", "game"}):
        raise InputError(f"{name} takes no option {', '.join(unknown)}: leave it out, or set it to null")
    try:
        return factory(**{key: given[key] for key in accepted if key in given})
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
