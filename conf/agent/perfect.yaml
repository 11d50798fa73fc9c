# Exact play for the best mean score, on boards of at most nine cells. It is solved on first use.
_target_: twenty48.search.perfect.agent.PerfectAgent
