"""A sweep's fork server imports this first, so that its jobs share the slow start that they all need."""

from twenty48.core import garbage, interrupt

interrupt.listen()  # Ctrl-C is meant for the jobs
garbage.collect_seldom()

from twenty48.game.batch import legal_moves  # noqa: E402
from twenty48.game.boards import sample_boards  # noqa: E402

legal_moves(sample_boards(1))  # Numba sets itself up at the first kernel
