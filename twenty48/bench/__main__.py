"""Measure speeds, and their ratios to the baselines: python -m twenty48.bench only=[game,ppo]"""

from importlib import import_module

from twenty48.bench.rows import BenchSettings, Row
from twenty48.commands.cli import command
from twenty48.core.errors import InputError

# Modules of this package. Each has `measure(settings) -> list[Row]`.
PARTS = ("game", "ppo", "teacher", "student", "interfaces", "run_d", "ablation")


def bench(settings: BenchSettings) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    if unknown := set(settings.only) - set(PARTS):
        raise InputError(f"only={min(unknown)}: choose from {', '.join(PARTS)}")
    for key in ("release", "pgx_python", "tdl2048"):
        if (path := getattr(settings, key)) and not path.is_file():
            raise InputError(f"{key}={path}: no such file")
    ours, baseline, ratio = (Column(name, justify="right") for name in ("Ours", "Baseline", "Ratio"))
    table = Table("What", ours, "Unit", baseline, "Against", ratio, box=None)
    for part in settings.only or PARTS:
        print(f"Measuring {part} ...", flush=True)
        for row in import_module(f"twenty48.bench.{part}").measure(settings):
            table.add_row(*_cells(row))
    console = Console(markup=False)
    console.width = console.width if console.is_terminal else 160
    console.print(table)


def _cells(row: Row) -> list[str]:
    baseline = ratio = ""
    if row.baseline:  # times are shown as speeds are: above 1 is faster
        baseline, ratio = (
            _number(row.baseline),
            f"{(row.ours / row.baseline) ** (-1 if row.unit == 's' else 1):.2f}x",
        )
    return [row.what, _number(row.ours), row.unit, baseline, row.baseline_name, ratio]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    command("bench", BenchSettings, bench)
