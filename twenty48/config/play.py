"""Settings of `twenty48.play`."""

from typing import Annotated, Any, Literal

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from twenty48.config.base import Positive, Settings, Text, Whole


def _one_fault(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    try:
        return check(value)
    except ValidationError:
        raise ValueError("should be a whole number from 0, median, best or worst") from None


class PlaySettings(Settings):
    agent: Text
    human: bool
    seed: Annotated[Whole | Literal["median", "best", "worst"] | None, WrapValidator(_one_fault)]
    board: Text | None
    speed: Positive
    moves: Whole | None
    gif: Text | None
    depth: Whole | None
    device: Text
