"""What a learner asks reports to show of its runs: charts, columns, tables and diagnoses.

It is a YAML file beside the learner's module, such as my_dqn.report.yaml beside my_dqn.py. So a report reads
it without importing the learner, and an edit to it trains nothing again. docs/reports.md lists the keys.
"""

import inspect
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import Field, model_validator

from twenty48.core.errors import InputError
from twenty48.core.settings import Fraction, Number, Settings, Text, Whole, checked
from twenty48.storage.files import read_yaml, write_yaml

_SUFFIX = ".report.yaml"
_COPY = "report.yaml"  # in a run's folder

Name = Annotated[str, Field(pattern=r"^\w{1,60}$")]  # it also names a file


class MetricSpec(Settings):
    key: Text  # as it is logged, or final/KEY for an entry of the learner's summary
    title: Text
    better: Literal["higher", "lower"] | None = None
    format: Annotated[str, Field(pattern=r"^,?\.\d[f%]$")] | None = None  # None gives three digits
    chart: Literal["linear", "log", "percent", "reliability"] = "linear"
    floor: Number | None = None  # charts clip lower values, which would flatten the rest
    noise: Number | None = None  # charts leave out an arm whose values are all smaller


class Section(Settings):
    """A figure with a chart for each metric, or a table with a column for each."""

    title: Text
    caption: Text = ""
    metrics: list[Name]


class Diagnosis(Settings):
    metric: Name
    rule: Literal["below", "above", "decays_early", "holds_while_score_falls"]
    threshold: Number
    advice: Text
    after_steps: Whole = 0
    after_share: Fraction = 0  # of the run's steps


class ReportSpec(Settings):
    metrics: dict[Name, MetricSpec] = Field(default_factory=dict)
    columns: list[Name] = Field(default_factory=list)  # of results.csv, and of the table of training
    figures: dict[Name, Section] = Field(default_factory=dict)
    tables: dict[Name, Section] = Field(default_factory=dict)
    diagnoses: dict[Text, Diagnosis] = Field(default_factory=dict)  # by the fault's name

    @model_validator(mode="after")
    def _uses_only_its_metrics(self) -> Self:
        used = {*self.columns, *(diagnosis.metric for diagnosis in self.diagnoses.values())}
        used.update(*(section.metrics for section in (*self.figures.values(), *self.tables.values())))
        if unknown := used - self.metrics.keys():
            raise ValueError(f"{min(unknown)} is used, but is not listed under `metrics`")
        return self


def spec_of_learner(learner: type) -> ReportSpec:
    """A learner without a file of its own has that of the class which it extends."""
    for each in learner.__mro__:
        with suppress(TypeError):  # built-in classes have no file
            if (path := Path(inspect.getfile(each)).with_suffix(_SUFFIX)).exists():
                return _parse(path, path.read_bytes())
    return ReportSpec()


def store_spec(learner: type, folder: Path) -> None:
    write_yaml(folder / _COPY, "report", spec_of_learner(learner).model_dump(exclude_defaults=True))


def spec_of_run(learner: str, folder: Path) -> ReportSpec:
    """Today's file if Python's path has the learner with this dotted name, and otherwise the run's copy."""
    if (path := _file_beside(learner)) and path.is_file():
        return _parse(path, path.read_bytes())
    if (path := folder / _COPY).exists():
        return checked(ReportSpec, read_yaml(path, "report"), origin=path)
    return ReportSpec()


def _file_beside(learner: str) -> Path | None:
    # Only the top-level name is looked up, since find_spec imports the packages above any other.
    with suppress(ImportError, ValueError):
        top, *inner, _ = learner.split(".")
        if (found := find_spec(top)) and found.origin:
            module = Path(found.origin).parent.joinpath(*inner) if inner else Path(found.origin)
            return module.with_suffix(_SUFFIX)
    return None


@lru_cache
def _parse(path: Path, content: bytes) -> ReportSpec:
    try:
        return checked(ReportSpec, yaml.safe_load(content) or {}, origin=path)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
