"""A search on a student's value head, among the moves that its policy finds nearly as good."""

import numpy as np

from twenty48.learners.distill.student import AfterstateStudent
from twenty48.networks.contract import MASKED
from twenty48.search.expectimax import SearchAgent
from twenty48.search.plies import Ply, action_values, first_ply
from twenty48.search.settings import Search

_CLOSE = 1  # in logits. No training game plays the other moves, so the values of what follows them are wild


class GuidedSearch(SearchAgent):
    """A searched move is worth the geometric mean of the search's value and the policy's."""

    def __init__(self, student: AfterstateStudent, search: Search) -> None:
        spec = student.spec
        super().__init__(student.value_function(), search, spec.objective, game=spec.game, threaded=False)
        self._student, self._score = student, student.net.frozen_score()

    def _action_values(self, boards: np.ndarray) -> np.ndarray:
        first, links = first_ply(self._student.view(boards), self.objective.move_reward)
        afterstates = np.ascontiguousarray(first.boards[:, : self.game.rows, : self.game.columns])
        outputs, legal = self._score(afterstates), links.rewards > -np.inf
        logits = np.full(legal.shape, MASKED, np.float32)
        logits[legal] = outputs[:, 0]
        behind = logits.max(axis=1, keepdims=True) - logits
        close = behind < _CLOSE

        values = self._student.points(outputs, afterstates)
        contested = (close & (close.sum(axis=1, keepdims=True) > 1))[legal]
        if self.search.depth > 1 and contested.any():
            ply = Ply(*(part[contested] for part in first))
            values[contested] = self._afterstate_values(ply, self.search.depth - 1)
        searched = action_values(links, values).clip(1)

        favourite = np.take_along_axis(searched, behind.argmin(axis=1)[:, None], axis=1)
        by_policy = favourite * np.exp(-self._student.spec.logit_share * behind)
        return np.where(legal, np.where(close, np.sqrt(searched * by_policy), by_policy), -np.inf)
