"""What an error says of a key that an earlier release had."""

_LENGTH = "set steps and eval.games, or a budget's under `budgets`; form=narrow makes a published arm small"
# The first that fits is given. {} is the rest of the key.
_ADVICE = {
    "model": "use network{}, whose files lie in conf/network/",
    "scale": _LENGTH,
    "scaled": f"write the number itself; {_LENGTH}",
    "optimiser.name": "choose one with optimiser=NAME",
    "schedule.shape": "choose one with schedule=NAME",
    "distill.optimiser.name": "choose one with optimiser=NAME",
    "distill.optimiser.betas": "use optimiser.betas",
    "distill.optimiser.weight_decay": "use optimiser.weight_decay",
    "distill.optimiser.final_share": "use schedule.end",
    "distill.optimiser.seconds": "use seconds, which ends any learner by its CPU time",
    "distill.optimiser": "use distill{}, and the groups optimiser and schedule",
    "distill.start_from": "use start_from{}",
    "distill.relative_values": "a student's values are always relative",
    "study.extra_seeds": "plan seeds with max_seeds",
    "labels.late_keep": "labels.crowded adds late boards",
    "labels.late_from": "labels.crowded adds late boards",
}


def advice(key: str) -> str | None:
    """Such as "model.hidden is gone: use network.hidden". None if no release had the key."""
    for old, step in _ADVICE.items():
        if f"{key}.".startswith(f"{old}."):
            return f"{key} is gone: {step.format(key.removeprefix(old))}"
    return None


def unknown_key(key: str) -> str:
    return advice(key) or f"unknown key {key}"
