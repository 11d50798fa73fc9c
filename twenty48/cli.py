"""The door of every command: Hydra's command line in, checked settings out, short errors."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.override_parser.types import Quote, QuotedString

from twenty48.config.composer import CONF, Composer
from twenty48.errors import InputError
from twenty48.interrupt import Interrupted

# Paths and prose may hold anything, so these keys never need Hydra's quoting.
_LITERAL = ("agent", "notes", "out", "output_dir", "publish", "resume", "runs")


def command(
    config_name: str, settings_class: Any, function: Callable[[Any], object], literal: Sequence[str] = ()
) -> None:
    """Run `function` on the checked settings of conf/<config_name>.yaml."""
    with short_errors():
        arguments = parse_arguments(config_name, literal)
        if arguments.multirun:
            raise InputError("-m sweeps training runs only")
        from twenty48.config.base import checked

        function(
            checked(settings_class, Composer(config_name, arguments.config_dir).values(arguments.overrides))
        )


def parse_arguments(config_name: str, literal: Sequence[str] = ()) -> Namespace:
    """Hydra's arguments. With --help, --cfg and the like, the program answers and ends here."""
    parser = get_args_parser()
    parser.prog = f"python -m twenty48.{config_name}"
    arguments = parser.parse_intermixed_args()
    if arguments.config_name or arguments.config_path or arguments.experimental_rerun:
        raise InputError("add configs of your own with --config-dir, and continue a run with resume=DIR")
    if arguments.help:
        print(_help(config_name))
        sys.exit()
    if arguments.hydra_help or arguments.cfg or arguments.info or arguments.shell_completion:
        flags = [word for word in sys.argv[1:] if word not in arguments.overrides]
        sys.argv[1:] = [f"hydra.job.name=twenty48.{config_name}", *arguments.overrides, *flags]
        hydra.main(str(CONF), config_name, version_base="1.3")(lambda config: None)()
        sys.exit()
    arguments.overrides = [_quoted(override, (*_LITERAL, *literal)) for override in arguments.overrides]
    return arguments


def _help(config_name: str) -> str:
    """Hydra's own takes a second to list the groups, and drops the comments."""
    keys = (CONF / f"{config_name}.yaml").read_text(encoding="utf-8").partition("\n\n")[2]
    parts = [f"python -m twenty48.{config_name} [key=value ...]", f"== Config ==\n{keys.strip()}"]
    if config_name == "train":
        groups = sorted(path for path in CONF.iterdir() if path.is_dir() and path.name != "hydra")
        lines = (
            f"{group.name}: {', '.join(sorted(path.stem for path in group.glob('*.yaml')))}"
            for group in groups
        )
        parts.append("== Groups: +exp=NAME, +study=NAME, or GROUP=NAME ==\n" + "\n".join(lines))
    parts.append("`--cfg job --resolve` prints a command line's whole config, and --hydra-help the flags.")
    return "\n\n".join(parts)


def _quoted(override: str, literal: Sequence[str]) -> str:
    key, _, value = override.partition("=")
    is_hydra_syntax = (
        value == "null" or value[:1] + value[-1:] in ("''", '""') or (key == "runs" and value[:1] == "[")
    )
    if key not in literal or is_hydra_syntax or not value:
        return override
    text = QuotedString(value.replace("${", r"\${"), Quote.single)
    return f"{key}={text.with_quotes()}"


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # as in `| head`
        sys.exit(141)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except (KeyboardInterrupt, Interrupted):
        sys.exit(130)
