"""The functions that `twenty48` offers. Each imports what it needs when it is called."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from twenty48.core.trust import trusting

if TYPE_CHECKING:
    import pandas as pd

    from twenty48.evaluation.agent import Agent
    from twenty48.reports.results import Results

type Folder = str | os.PathLike[str]
type Source = Folder | pd.DataFrame


def load(source: Folder | Mapping[str, Any], *, trusted: str | Sequence[str] = (), **options: Any) -> Agent:
    """An agent from its name, its class's dotted name, its run folder or a teacher's URL.

    `trusted` names the modules that the run folder may have us import. The options go to the agent.
    """
    from twenty48.evaluation.loading import load_agent

    with trusting(trusted):
        return load_agent(source, **options)


def results(*runs: Source | Sequence[Source], trusted: str | Sequence[str] = ()) -> Results:
    """The runs at or below these folders, and in these CSV files or DataFrames.

    Only a report's replays need `trusted`.
    """
    from twenty48.reports.results import Results
    from twenty48.reports.sources import read_sources

    listed = [each if isinstance(each, list | tuple) else [each] for each in runs or ["outputs"]]
    return Results(*read_sources([source for each in listed for source in each]), trusted)


def compare(
    frame: Source | Sequence[Source],
    baseline: str | None = None,
    metric: str | None = None,
    margin: float | None = None,
) -> pd.DataFrame:
    """Each arm's verdict against the baseline, from any table with the columns `arm` and `seed`."""
    return results(frame).compare(baseline, metric, margin)


def sweep(*words: str | Mapping[str, Any], config_dir: Folder | None = None) -> Results:
    """Train what `python -m twenty48.train -m` would for these words, or else these composed configs.

    A run that fails is in the results, with its status. Bad input raises InputError.
    """
    from twenty48.commands.child import sweep_in_child
    from twenty48.reports.results import Results

    flags = ["--config-dir", os.fspath(config_dir)] if config_dir else []
    return Results.of_studies(*sweep_in_child([*words, *flags]))


def initialize(config_dir: Folder | None = None) -> AbstractContextManager[None]:
    """`hydra.initialize` for our configs and yours: within it, call `hydra.compose("train", overrides)`."""
    from twenty48.sweeps.adapter import source

    return source.initialize([source.config_folder(config_dir)] if config_dir else [], "twenty48")


def main(function: Callable[[Any], Any], config_dir: Folder | None = None) -> None:
    """Run the function as a Hydra app on our configs and yours, with any of Hydra's sweepers."""
    from twenty48.sweeps.adapter import source

    source.main([source.config_folder(config_dir)] if config_dir else [], "train", function)
