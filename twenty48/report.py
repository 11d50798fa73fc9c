"""`python -m twenty48.report runs=DIR`: which differences between the runs in a folder are real."""

from pathlib import Path

from twenty48.cli import command
from twenty48.config.report import ReportSettings


def report(settings: ReportSettings) -> None:
    from twenty48.analysis.report import report_runs

    folders = [Path(folder).expanduser() for folder in settings.runs]
    report_runs(
        folders,
        Path(settings.out).expanduser() if settings.out else folders[0],
        settings.baseline,
        strict=True,
        publish=Path(settings.publish).expanduser() if settings.publish else None,
        replay_seconds=settings.replay_seconds,
    )


if __name__ == "__main__":
    command("report", ReportSettings, report, literal=("baseline", "out", "publish"))
