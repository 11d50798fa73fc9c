"""Our own parts, and the names by which stored files know them, so that their modules can move.

A stored file may name these without `trusted=`. Their keyword-only arguments are checked by their types.
"""

REWARD_TERMS = ("edge", "empty", "game_over", "merge", "merge_squared", "monotonicity", "score", "survival")

_PATHS = {
    "PPOLearner": "twenty48.learners.ppo.learner.PPOLearner",
    "TeacherLearner": "twenty48.learners.ntuple.learner.TeacherLearner",
    "EndgameLearner": "twenty48.learners.endgame.learner.EndgameLearner",
    "LabelsLearner": "twenty48.learners.labels.learner.LabelsLearner",
    "DistillLearner": "twenty48.learners.distill.learner.DistillLearner",
    "ConvNetwork": "twenty48.networks.conv.ConvNetwork",
    "AfterstateNetwork": "twenty48.networks.afterstate.AfterstateNetwork",
    "BoardTransformer": "twenty48.networks.transformer.BoardTransformer",
    "adam": "twenty48.networks.optimisers.adam",
    "adamw": "twenty48.networks.optimisers.adamw",
    "soap": "twenty48.networks.optimisers.soap",
    "constant": "twenty48.networks.schedules.constant",
    "linear": "twenty48.networks.schedules.linear",
    "cosine": "twenty48.networks.schedules.cosine",
    "RandomAgent": "twenty48.evaluation.baselines.RandomAgent",
    "GreedyAgent": "twenty48.evaluation.baselines.GreedyAgent",
    "FixedOrderAgent": "twenty48.evaluation.baselines.FixedOrderAgent",
    "symmetric_agent": "twenty48.search.heuristics.symmetric_agent",
    "corner_agent": "twenty48.search.heuristics.corner_agent",
    "PerfectAgent": "twenty48.search.perfect.agent.PerfectAgent",
    "network_model": "twenty48.networks.agent.load_agent",
    "ntuple_model": "twenty48.learners.ntuple.agent.load_agent",
    "student_model": "twenty48.learners.distill.agent.load_agent",
    **{f"{term}_term": f"twenty48.envs.reward_terms.{term}" for term in REWARD_TERMS},
}
_NAMES = {path: name for name, path in _PATHS.items()}


def dotted_path(target: str) -> str:
    """Where a part lies. Any target but a stable name is returned as it is."""
    return _PATHS.get(target, target)


def stable_name(target: str) -> str:
    """What a stored file calls a part. Any target but one of ours is returned as it is."""
    return _NAMES.get(target, target)


def names_our_part(target: str) -> bool:
    return target in _PATHS or target in _NAMES
