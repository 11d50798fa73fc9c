"""Which runs have the same version of the code."""

from collections.abc import Sequence

from twenty48.core.sources import digest
from twenty48.storage.record import RunInfo, Snapshot


def code_versions(runs: Sequence[RunInfo]) -> list[str]:
    """A label for each run. Two runs share one unless a file or a part that both use differs."""
    versions: dict[str, Snapshot] = {}
    labels = []
    for run in runs:
        snapshot = _comparable(run)
        matches = (label for label, known in versions.items() if _fit(snapshot, known))
        label = next(matches, f"{run.code}-{len(versions) + 1}" if run.code in versions else run.code)
        known = versions.get(label, snapshot)
        versions[label] = Snapshot(
            sources=snapshot.sources | known.sources, answers=snapshot.answers | known.answers
        )
        labels.append(label)
    return labels


def _comparable(run: RunInfo) -> Snapshot:
    """With entries that keep apart the runs whose files do not tell the whole story."""
    is_plain = run.code == run.snapshot.code  # it is neither of an early release, nor resumed after an edit
    entries = {"history": "" if is_plain else run.code, f"settings {digest(run.settings)}": run.code}
    return Snapshot(sources=run.snapshot.sources | entries, answers=run.snapshot.answers)


def _fit(first: Snapshot, second: Snapshot) -> bool:
    return not (first.edited(second) or first.answered_otherwise(second))
