# A search over a hand-made value, which builds at the top left.
_target_: twenty48.search.heuristics.corner_agent
depth: 2
