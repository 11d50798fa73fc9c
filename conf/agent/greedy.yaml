# The move that scores most at once.
_target_: twenty48.evaluation.baselines.GreedyAgent
