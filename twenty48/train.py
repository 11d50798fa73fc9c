"""Train one run, or a sweep: `python -m twenty48.train +exp=runD`."""

import sys

from twenty48.cli import parse_arguments, short_errors
from twenty48.config.composer import Composer


def main() -> None:
    with short_errors():
        arguments = parse_arguments("train")
        from twenty48.sweeps.command import train

        composer = Composer("train", arguments.config_dir)
        sys.exit(train(composer, arguments.overrides, arguments.multirun, sys.argv[1:]))


if __name__ == "__main__":
    main()
