# The first legal move of a fixed order, whatever the board.
_target_: twenty48.evaluation.baselines.FixedOrderAgent
