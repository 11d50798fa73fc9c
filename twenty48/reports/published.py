"""The results that published systems report for our arms, from conf/published.yaml."""

import yaml

from twenty48.core.settings import Count, Settings
from twenty48.core.sources import CONF
from twenty48.game.settings import STANDARD
from twenty48.reports.arms import Arm

_NO_CHANGE_TO_THE_RECIPE = ("exp", "budget", "steps", "form", "eval", "game", "judge")


class Published(Settings):
    steps: Count
    values: dict[str, float]  # by their columns in results.csv
    remark: str = ""


def published_for(arm: Arm) -> Published | None:
    """Only for an arm that ran unchanged, in its full form, and for as many steps, give or take a rollout."""
    steps = arm.mean(lambda run: run.steps)
    is_changed = any(key.partition(".")[0] not in _NO_CHANGE_TO_THE_RECIPE for key in arm.typed)
    is_changed |= not arm.game == arm.trained_on == STANDARD
    if steps is None or is_changed or arm.settings.get("budget") != "full" or arm.settings.get("form"):
        return None
    by_name = yaml.safe_load((CONF / "published.yaml").read_bytes())
    candidates = (Published(**each) for name in arm.names for each in by_name.get(name, []))
    return next((each for each in candidates if abs(steps / each.steps - 1) < 0.02), None)
