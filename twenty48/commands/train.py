"""A train command line, carried out in this process."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from twenty48.commands.cli import parse_arguments

if TYPE_CHECKING:
    from twenty48.sweeps.outcome import Outcome


def train(words: Sequence[str], configs: Sequence[dict[str, Any]] = ()) -> Outcome:
    composer, arguments = parse_arguments("train", words)
    from twenty48.sweeps.sweep import sweep  # after --help, which should not wait for it

    command = shlex.join(["python", "-m", "twenty48.train", *words]) + "  # on composed configs" * bool(
        configs
    )
    return sweep(composer, arguments.overrides, arguments.multirun, command, configs)
