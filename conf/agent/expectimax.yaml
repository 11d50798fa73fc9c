# A search over a hand-made value, which builds in any corner.
_target_: twenty48.search.heuristics.symmetric_agent
depth: 3
