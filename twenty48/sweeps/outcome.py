"""How a sweep has ended."""

from twenty48.core.settings import Settings
from twenty48.storage.study import Study


class Outcome(Settings):
    exit_code: int
    studies: list[Study] = []  # noqa: RUF012 (pydantic copies defaults)
    trusted: list[str] = []  # noqa: RUF012
    error: str = ""  # why it could not begin
