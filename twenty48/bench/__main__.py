"""Measure speeds, and their ratios to the baselines: python -m twenty48.bench only=[game,ppo]"""

from pkgutil import resolve_name

from twenty48.bench.rows import BenchSettings, Row
from twenty48.commands.cli import command
from twenty48.core.errors import InputError

# Functions from the settings to rows. They are imported on use, since some load torch.
PARTS = {
    **{name: f"twenty48.bench.{name}:measure" for name in ("game", "ppo", "losses", "teacher")},
    **{name: f"twenty48.bench.releases:{name}" for name in ("interfaces", "learners", "ablation")},
}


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
        for row in resolve_name(PARTS[part])(settings):
            table.add_row(*_cells(row))
    console = Console(markup=False)
    console.width = console.width if console.is_terminal else 160
    console.print(table)


def _cells(row: Row) -> list[str]:
    ours = [row.what, _number(row.ours), row.unit]
    if not row.baseline:
        return [*ours, "", row.baseline_name]
    speedup = row.baseline / row.ours if row.unit == "s" else row.ours / row.baseline
    return [*ours, _number(row.baseline), row.baseline_name, f"{speedup:.2f}x"]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    command("bench", BenchSettings, bench)
