"""A student as an agent."""

from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.evaluation.agent import Agent, softmax
from twenty48.learners.distill.guided import GuidedSearch
from twenty48.learners.distill.settings import StudentSpec
from twenty48.learners.distill.student import AfterstateStudent, Student, load_student
from twenty48.networks.contract import Traceable
from twenty48.networks.devices import pick_device
from twenty48.search.expectimax import SearchAgent
from twenty48.search.settings import Search
from twenty48.storage.files import Arrays


class StudentAgent(Agent):
    """One pass a move. It holds until the student's weights change."""

    gives_logits = True

    def __init__(self, student: Student) -> None:
        self.student, self.objective, self.game = student, student.spec.objective, student.spec.game
        self._logits = student.frozen_logits()

    def probabilities(self, boards: np.ndarray, legal: np.ndarray) -> np.ndarray:
        calibration = self.student.spec.calibration
        return softmax(self.preferences(boards), legal, calibration.temperature, calibration.power)

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        return self._logits(self.student.view(boards))

    def traceable(self) -> Traceable:
        return self.student.traceable()


def load_agent(
    spec: Any, arrays: Arrays, device: str = "cpu", depth: int | None = None, cutoff: float | None = None
) -> Agent:
    """With a `depth`, the agent searches on the value head."""
    stored = checked(StudentSpec, spec)
    student = load_student(stored, arrays).to(pick_device(device))
    if depth is None:
        if cutoff is not None:
            raise InputError("cutoff belongs to a search: give a depth too")
        return StudentAgent(student)
    if not stored.has_values:
        raise InputError("its value head was not trained (distill.loss.value_weight=0), so it cannot search")
    search = checked(Search, {"depth": depth, "cutoff": cutoff or 0, "downgrade": stored.downgrade})
    if stored.logit_share and isinstance(student, AfterstateStudent):
        return GuidedSearch(student, search)
    return SearchAgent(student.value_function(), search, stored.objective, game=stored.game, threaded=False)
