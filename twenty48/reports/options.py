"""What can be asked of a report. `--help` imports this, so it loads nothing heavy."""

from typing import Annotated

from pydantic import BeforeValidator

from twenty48.core.settings import Margin, Settings, Text


class ReportOptions(Settings):
    """What is not given is as the latest sweep had it."""

    baseline: Text | None = None
    metric: Text | None = None
    margin: Margin | None = None
    names: dict[Text, Text] | None = None  # to show, by each arm's label or words
    charts: Annotated[
        list[Text], BeforeValidator(lambda each: [each] if isinstance(each, str) else each)
    ] = []  # noqa: RUF012
