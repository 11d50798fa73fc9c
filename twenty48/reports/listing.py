"""Long lists of runs, for the terminal. Unlike a table of results, they never wrap a folder's name."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence

from twenty48.reports.text import plain


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """`right` has the numbers of the columns that hold quantities."""
    rows = [[*map(plain, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{'>' if number in right else '<'}{width or ''}" for number, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, specs, strict=True)).rstrip() for row in rows)


def run_names(runs: Sequence[tuple[str, Mapping[str, str], int]]) -> list[str]:
    """From each run's `exp`, overrides and seed. A name has the overrides that others of its `exp` lack."""
    sizes = Counter(exp for exp, _, _ in runs)
    counts = Counter((exp, *factor) for exp, factors, _ in runs for factor in factors.items())
    names = []
    for exp, factors, seed in runs:
        words = [f"{key}={value}" for key, value in factors.items() if counts[exp, key, value] < sizes[exp]]
        names.append(plain(" ".join([exp, *words, f"seed {seed}"])))
    return names


def size_text(size: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6)):
        if size >= factor:
            return f"{size / factor:,.1f} {unit}"
    return f"{size / 1e3:.0f} kB"


def duration_text(seconds: float) -> str:
    """As rough as a forecast is."""
    if seconds >= 5400:
        return f"{seconds / 3600:,.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{max(seconds, 1):.0f} s"
