"""Keys that every training run has."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from twenty48.config.base import Count, NonNegative, Settings, Text, Whole
from twenty48.errors import InputError

# The value of `learner` -> its config class, which names the learner in turn.
CONFIG_CLASSES = {
    "ppo": "twenty48.config.ppo:PPORun",
    "teacher": "twenty48.config.teacher:TeacherRun",
    "labels": "twenty48.config.labels:LabelsRun",
    "distill": "twenty48.config.distill:DistillRun",
}

# Keys that say where and how a run is carried out, or what it is called, but not what it learns.
OPERATIONAL = {"exp", "study", "notes", "threads", "device", "output_dir", "tracker", "checkpoint_seconds"}

Threads = Annotated[Count, Field(le=1024)]
Games = Annotated[Count, Field(le=1_000_000)]


class Evaluation(Settings):
    games: Games
    first_seed: Whole


class Study(Settings):
    name: Text
    baseline: Text | None = None
    question: Text = ""


class Tracker(Settings):
    name: Literal["wandb", "tensorboard", "none"]
    project: Text = "twenty48"
    entity: Text | None = None
    mode: Literal["auto", "online", "offline"] = "auto"


class RunConfig(Settings):
    """Each learner subclasses this, and adds its own keys."""

    learner_class: ClassVar[str]  # "module:Class", called with the config and the run folder
    uses_torch: ClassVar[bool] = False

    learner: str
    exp: Text
    study: Study | None
    notes: Text
    budget: Text
    seed: Annotated[Whole, Field(lt=2**32)]
    steps: Count
    threads: Threads | None  # a learner always gets a number
    device: Text  # a learner never gets "auto"
    output_dir: Path
    checkpoint_seconds: NonNegative
    eval: Evaluation
    tracker: Tracker

    def code_modules(self) -> list[str]:
        """Modules whose code, with all that they import, decides the result. Extend it for plug-ins."""
        return [self.learner_class.partition(":")[0], "twenty48.evaluation.games"]

    def preflight(self) -> None:
        """Raise InputError if this machine cannot carry out the run. Called before anything is written."""


def import_named(name: str) -> Any:
    """The object at "module:attribute". Names come from our own tables, never from a file."""
    module, _, attribute = name.partition(":")
    return getattr(import_module(module), attribute)


def config_class(learner: object) -> type[RunConfig]:
    if not isinstance(learner, str) or learner not in CONFIG_CLASSES:
        raise InputError(f"learner={learner}: choose from {', '.join(CONFIG_CLASSES)}")
    return import_named(CONFIG_CLASSES[learner])
