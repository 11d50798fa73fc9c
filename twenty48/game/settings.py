"""Which game is played: the size of the board, and the chance that a new tile is a 4."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator

from twenty48.core.errors import InputError
from twenty48.core.settings import Count, Fraction, Settings, checked

Shape = tuple[int, ...]  # rows and columns
SHAPES = [(rows, columns) for rows in (2, 3, 4) for columns in (2, 3, 4)]


def _fits(length: int) -> int:
    if not 2 <= length <= 4:
        raise ValueError("a board has 2 to 4 rows and 2 to 4 columns")
    return length


Side = Annotated[Count, AfterValidator(_fits)]


class Game(Settings):
    """The default is the standard game."""

    rows: Side = 4
    columns: Side = 4
    four_chance: Fraction = 0.1

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    def changed(self, changes: GameChanges) -> Game:
        """With the keys that are given, and are not None."""
        given = {key: value for key, value in dict(changes or {}).items() if value is not None}
        return checked(Game, dict(self) | given, origin="game")

    def require_standard(self, what: str) -> None:
        if self != STANDARD:
            raise InputError(f"{what} suits only the standard game, and this one is {self}")

    def __str__(self) -> str:
        """Such as "3x3", or "4x4 with 50% fours"."""
        odds = "" if self.four_chance == STANDARD.four_chance else f" with {100 * self.four_chance:g}% fours"
        return f"{self.rows}x{self.columns}{odds}"


STANDARD = Game()
GameChanges = Game | Mapping[str, Any] | None  # a whole game, or some of its keys


def game_of(settings: Mapping[str, Any]) -> Game:
    """From a run's settings by dotted key, which name the game only if it is not the standard one."""
    return Game(**{key: settings[f"game.{key}"] for key in Game.model_fields if f"game.{key}" in settings})
