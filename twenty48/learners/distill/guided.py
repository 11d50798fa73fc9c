"""A search on a student's value head, among the moves that its policy finds nearly as good."""

import numpy as np

from twenty48.evaluation.agent import Agent
from twenty48.learners.distill.student import Student
from twenty48.networks.contract import MASKED
from twenty48.search.expectimax import SearchAgent
from twenty48.search.plies import action_values, first_ply
from twenty48.search.settings import Search

_CLOSE = 1  # in logits. No training game plays the other moves, so the values of what follows them are wild
_LEAST_CUTOFF = 1e-30  # ends only the branches that are given no reach


class GuidedSearch(SearchAgent):
    """A searched move is worth the geometric mean of the search's value and the policy's."""

    def __init__(self, policy: Agent, student: Student, search: Search) -> None:
        search = search.model_copy(update={"cutoff": max(search.cutoff, _LEAST_CUTOFF)})
        super().__init__(student.value_function(), search, policy.objective, threaded=False)
        self._policy, self._student = policy, student

    def _action_values(self, boards: np.ndarray) -> np.ndarray:
        first, links = first_ply(self._student.view(boards), self.objective.move_reward)
        legal = links.rewards > -np.inf
        logits = np.where(legal, self._policy.preferences(boards), MASKED)
        behind = logits.max(axis=1, keepdims=True) - logits
        close = behind < _CLOSE
        first.reach[:] = (close & (close.sum(axis=1, keepdims=True) > 1))[legal]
        searched = action_values(links, self._afterstate_values(first, self.search.depth - 1)).clip(1)
        favourite = np.take_along_axis(searched, behind.argmin(axis=1)[:, None], axis=1)
        by_policy = favourite * np.exp(-self._student.spec.logit_share * behind)
        return np.where(legal, np.where(close, np.sqrt(searched * by_policy), by_policy), -np.inf)
