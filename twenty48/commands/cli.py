"""What every command shares: Hydra's command line in, checked settings out, and short errors."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import yaml
from omegaconf import OmegaConf

from twenty48.core import garbage
from twenty48.core.errors import InputError
from twenty48.core.interrupt import Interrupted
from twenty48.core.settings import checked
from twenty48.core.sources import CONF
from twenty48.sweeps.adapter import source
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.designs import read_designs

_WRONG_PATH = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def command(config_name: str, settings_class: Any, function: Callable[[Any], object]) -> None:
    """Run `function` on the checked settings of conf/<config_name>.yaml."""
    garbage.collect_seldom()
    with short_errors():
        composer, arguments = parse_arguments(config_name, sys.argv[1:])
        if arguments.multirun:
            raise InputError("-m sweeps training runs only")
        values = composer.values(arguments.overrides)
        if "config_dirs" in settings_class.model_fields:
            values["config_dirs"] = composer.folders
        function(checked(settings_class, values))


def parse_arguments(config_name: str, words: Sequence[str]) -> tuple[Composer, Namespace]:
    """Hydra's flags. With --help, --cfg and the like, the program answers and ends here."""
    parser = _Parser(f"python -m twenty48.{config_name}", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    for flags in ("--help -h", "--multirun -m", "--run -r", "--resolve"):
        parser.add_argument(*flags.split(), action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--config-dir", "-cd", action="append", default=[])
    parser.add_argument("--info", "-i", nargs="?", const="all")
    for flags in ("--hydra-help", "--version", "--shell-completion -sc"):
        parser.add_argument(*flags.split(), action="append_const", const=flags.split()[0], dest="for_hydra")
    for flags in ("--config-name -cn", "--config-path -cp", "--experimental-rerun"):
        parser.add_argument(*flags.split(), dest="refused")
    arguments = parser.parse_intermixed_args(words)
    if arguments.refused:
        raise InputError("add configs of your own with --config-dir, and continue a run with resume=DIR")

    searchpath = [word for word in arguments.overrides if word.lstrip("+").startswith("hydra.searchpath=")]
    arguments.overrides = [word for word in arguments.overrides if word not in searchpath]
    places = [
        place for word in searchpath for place in re.split(r"\s*,\s*", word.partition("=")[2].strip("[] "))
    ]
    composer = Composer(
        config_name, [*arguments.config_dir, *(place.strip("'\"") for place in places if place)]
    )
    if arguments.help:
        print(_help(composer))
    elif arguments.cfg:
        _print_configs(composer, arguments)
    elif arguments.info or arguments.for_hydra:
        _ask_hydra(composer, arguments)
    else:
        return composer, arguments
    sys.exit()


def _help(composer: Composer) -> str:
    """Hydra's own drops the comments."""
    name = composer.config_name
    keys = (CONF / f"{name}.yaml").read_text(encoding="utf-8").partition("\n\n")[2]
    parts = [
        f"python -m twenty48.{name} [key=value ...] [--config-dir FOLDER]",
        f"== Config ==\n{keys.strip()}",
    ]
    if name == "train":
        lines = (
            f"{group}: {', '.join(composer.options(group))}"
            for group in composer.groups()
            if group != "hydra"
        )
        parts.append("== Groups: +exp=NAME, +study=NAME, or GROUP=NAME ==\n" + "\n".join(lines))
    parts.append("`--cfg job --resolve` prints a command line's whole config, and --hydra-help the flags.")
    return "\n\n".join(parts)


def _print_configs(composer: Composer, arguments: Namespace) -> None:
    """A YAML document for each job."""
    jobs = [
        job
        for design in read_designs(composer, arguments.overrides, arguments.multirun)
        for job in design.jobs
    ]
    for number, words in enumerate(jobs):
        tree: Any = OmegaConf.to_container(composer.compose(words))
        if arguments.resolve:
            tree |= composer.values(words, number=number)
        tree = {
            key: node
            for key, node in tree.items()
            if arguments.cfg in ("all", "hydra" if key == "hydra" else "job")
        }
        for key in filter(None, (arguments.package or "").removeprefix("_global_").split(".")):
            if not isinstance(tree, dict) or key not in tree:
                raise InputError(f"--package {arguments.package}: unknown key {key}")
            tree = tree[key]
        heading = f"--- # {' '.join(words)}\n" if jobs[1:] else ""
        print(
            heading + yaml.safe_dump(tree, sort_keys=False, allow_unicode=True).removesuffix("...\n"), end=""
        )


def _ask_hydra(composer: Composer, arguments: Namespace) -> None:
    words = arguments.overrides
    if arguments.info:
        first = read_designs(composer, words, arguments.multirun)[0].jobs[0]
        words = [*(str(composer.parse(word).input_line) for word in first), "--info", arguments.info]
    sys.argv[1:] = [f"hydra.job.name=twenty48.{composer.config_name}", *words, *(arguments.for_hydra or [])]
    source.main(composer.folders, composer.config_name, lambda config: None)


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # as in `| head`
        sys.exit(141)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, (InputError, *_WRONG_PATH)) else 1)
    except KeyboardInterrupt, Interrupted:
        sys.exit(130)
