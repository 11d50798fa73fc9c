"""What an agent's values forecast."""

from typing import Annotated

from pydantic import AfterValidator, Field

from twenty48.core.settings import Count, NonNegative, Settings


def _power_of_two(tile: int) -> int:
    if tile.bit_count() != 1 or not 4 <= tile <= 131072:
        raise ValueError("should be a tile value, such as 16384")
    return tile


Tile = Annotated[Count, AfterValidator(_power_of_two)]


class Objective(Settings):
    """What a value function has learned to forecast, which a search over it must follow."""

    move_reward: Annotated[NonNegative, Field(le=1e4)] = 0.0  # 0: a move earns the game's own points
    downgrade_from: Annotated[Tile, Field(ge=64)] = 32768

    @property
    def downgrade_exponent(self) -> int:
        return self.downgrade_from.bit_length() - 1
