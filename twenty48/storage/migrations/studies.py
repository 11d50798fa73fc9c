"""Earlier study.json files."""

import re
from typing import Any

from twenty48.storage.migrations.stored import Stored


def to_arms(stored: Stored) -> None:
    """Format 1 listed runs and no arms. Each run becomes an arm, and a report pools the equal ones."""
    content = stored.content
    analyses, name = content["sweeps"], content.pop("baseline")
    sweeps: dict[str | None, dict[str, Any]] = {}
    for member in content.pop("members"):
        key = member["sweep"]
        sweep = sweeps.pop(key, None) or {"arms": [], "baseline_name": name, "analysis": analyses.get(key)}
        sweeps[key] = sweep  # the latest last
        if member["is_baseline"]:
            sweep.setdefault("baseline", len(sweep["arms"]))
        arm = {"id": "", "code": "", "choices": [{"exp": member["exp"]} | member["typed"]]}
        arm |= {field: member[field] for field in ("budget", "notes", "eval")}
        *_, seed = ["0", *re.findall(r"-seed(\d+)", member["run"])]  # a folder's name has it
        sweep["arms"].append(arm | {"runs": {seed: member["run"]}})
    for analysis in analyses.values():
        analysis["factors"] = [] if analysis.pop("zipped", False) else None
        if analysis["plan"]:
            del analysis["plan"]["baseline"]
    content["sweeps"] = list(sweeps.values())
    if any(analysis["tuned"] for analysis in analyses.values()):
        content["trials"] = content.pop("replaced")
