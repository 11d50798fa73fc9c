"""`python -m twenty48.report runs=DIR`: which differences between the runs in a folder are real."""

from twenty48.api import results
from twenty48.commands.cli import command
from twenty48.core.settings import FilePath, Folders, Margin, Modules, NonNegative, Settings, Text


class ReportSettings(Settings):
    runs: Folders
    baseline: Text | None
    metric: Text | None
    margin: Margin | None
    out: FilePath | None
    publish: FilePath | None
    replay_seconds: NonNegative
    trusted: Modules


def report(settings: ReportSettings) -> None:
    found, out = results(settings.runs, trusted=settings.trusted), settings.out or settings.runs[0] / "report"
    found.report(out, **settings.model_dump(exclude={"runs", "out", "trusted"}))


if __name__ == "__main__":
    command("report", ReportSettings, report)
