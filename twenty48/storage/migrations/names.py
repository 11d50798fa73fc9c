"""Files of releases up to 0.4.0 knew our parts by their dotted paths."""

import re
from typing import Any

_MODELS = {
    "twenty48.networks.agent.load_agent": "network_model",
    "twenty48.learners.ntuple.agent.load_agent": "ntuple_model",
    "twenty48.learners.distill.agent.load_agent": "student_model",
}
_TERM = r"twenty48\.envs\.reward_terms\.(\w+)\.term"
_OTHER = (
    r"twenty48\.(?:learners\.\w+\.learner|networks\.(?:conv|afterstate|transformer|optimisers|schedules)"
    r"|evaluation\.baselines|search\.heuristics)\.(\w+)"
)


def use_stable_names(tree: Any) -> None:
    """In place, in nested containers whose keys may be dotted."""
    if isinstance(tree, list):
        for child in tree:
            use_stable_names(child)
    elif isinstance(tree, dict):
        for key, child in tree.items():
            if str(key).endswith("_target_") and isinstance(child, str):
                tree[key] = _stable_name(child)
            use_stable_names(child)


def _stable_name(path: str) -> str:
    if match := re.fullmatch(_TERM, path):
        return f"{match[1]}_term"
    if match := re.fullmatch(_OTHER, path):
        return match[1]
    return _MODELS.get(path, path)
