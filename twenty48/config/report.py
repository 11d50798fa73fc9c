"""Settings of `twenty48.report`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from twenty48.config.base import NonNegative, Settings, Text


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class ReportSettings(Settings):
    runs: Annotated[list[Text], Field(min_length=1), BeforeValidator(_listed)]
    baseline: Text | None
    out: Text | None
    publish: Text | None
    replay_seconds: NonNegative
