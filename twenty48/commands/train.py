"""A train command line, carried out in this process."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from twenty48.commands.cli import parse_arguments
from twenty48.sweeps.designs import read_designs

if TYPE_CHECKING:
    from twenty48.sweeps.execution import Outcome


def train(words: Sequence[str], configs: Sequence[dict[str, Any]] = ()) -> Outcome:
    composer, arguments = parse_arguments("train", words)
    designs = read_designs(composer, arguments.overrides, arguments.multirun)
    from twenty48.sweeps.execution import execute  # --help should not wait for this

    command = shlex.join(["python", "-m", "twenty48.train", *words])
    return execute(composer, designs, command + ("  # on composed configs" if configs else ""), configs)
