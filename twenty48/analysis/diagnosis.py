"""Known ways to fail, recognised from a run's metrics."""

from typing import NamedTuple


class Finding(NamedTuple):
    name: str
    evidence: str
    advice: str


def diagnose(rows: list[dict[str, float]], total_steps: int) -> list[Finding]:
    return []
