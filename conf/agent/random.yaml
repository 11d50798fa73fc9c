# Any legal move.
_target_: twenty48.evaluation.baselines.RandomAgent
