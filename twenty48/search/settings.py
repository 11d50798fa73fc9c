"""Settings of a search."""

from typing import Annotated

from pydantic import Field

from twenty48.core.settings import Count, Fraction, Settings

Depth = Annotated[Count, Field(le=6)]


class Search(Settings):
    depth: Depth = 1
    cutoff: Fraction = 0
    downgrade: bool = True
