"""How much CPU time a run will take, by the speed of earlier runs."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from twenty48.core.errors import InputError
from twenty48.core.sources import digest
from twenty48.game.settings import game_of
from twenty48.networks.devices import cards_for
from twenty48.runs.job import seconds_left
from twenty48.runs.keys import dotted
from twenty48.storage import record
from twenty48.sweeps.earlier import EXTENDED, earlier_runs
from twenty48.sweeps.plan import Request

_SHORTEST = 0.1  # as a share of a run's steps. A much shorter run has spent its time on other things


class Forecast(NamedTuple):
    seconds: float
    is_rough: bool = False  # it comes from runs of the same name that had other settings


class Forecaster:
    def __init__(self, output_dir: Path) -> None:
        self._results: dict[str, list[record.Result]] = defaultdict(list)
        for run in earlier_runs(output_dir):
            with suppress(InputError):
                info, result = run.info, record.read_result(run.folder)
                on_cpu = all(start.hardware.get("device") == "cpu" for start in info.starts)
                for kind in _kinds(info.settings, info.inputs, result.exp, result.budget, on_cpu):
                    self._results[kind].append(result)

    def time_left(self, request: Request, so_far: record.Result | None = None) -> Forecast | None:
        config = request.config
        if (seconds := seconds_left(config.steps, config.seconds, so_far)) is not None:
            return Forecast(seconds)
        inputs = [*map(dotted, request.needs), *request.typed_inputs]
        on_cpu = request.device != "mps" and not cards_for(request.device)
        same, namesakes = _kinds(request.settings, inputs, config.exp, config.budget, on_cpu)
        for kind in (same, namesakes):
            if results := [each for each in self._results[kind] if each.steps >= _SHORTEST * config.steps]:
                per_step = median(each.cpu_seconds / each.steps for each in results)
                return Forecast(per_step * config.steps, is_rough=kind == namesakes)
        return None


def _kinds(
    settings: dict[str, Any], inputs: Collection[str], exp: str, budget: str, on_cpu: bool
) -> tuple[str, str]:
    """Labels for the runs whose steps take as long, and for those whose steps may."""
    others = {*inputs, "steps", "seconds", EXTENDED}
    same = {key: value for key, value in settings.items() if key not in others}
    return digest(same, on_cpu), digest(exp, budget, settings.get("form"), str(game_of(settings)), on_cpu)
