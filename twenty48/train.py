"""Train one run, or a sweep: `python -m twenty48.train +exp=runD`."""

import os
import sys

from twenty48.commands.child import INSIDE
from twenty48.commands.cli import short_errors
from twenty48.commands.train import train
from twenty48.core import garbage

if __name__ == "__main__":
    garbage.collect_seldom()
    os.environ[INSIDE] = "1"
    with short_errors():
        sys.exit(train(sys.argv[1:]).exit_code)
