"""A sweep in a process of its own, for `twenty48.sweep`.

The caller keeps its signal handlers, threads, seeds and Hydra, needs no main guard, and has its modules read
anew at each call, so an edit between two calls counts.
"""

import copy
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from twenty48.core import garbage, interrupt
from twenty48.core.errors import InputError
from twenty48.core.machine import require_sweeps
from twenty48.sweeps.adapter.composer import typed_in, typed_keys
from twenty48.sweeps.adapter.shrinking import shrink
from twenty48.sweeps.outcome import Outcome

INSIDE = "TWENTY48_SWEEPING"


def sweep_in_child(given: Sequence[str | Mapping[str, Any]]) -> Outcome:
    require_sweeps()
    if os.environ.get(INSIDE):
        raise InputError(
            "twenty48.sweep was called while a sweep imported your module: "
            'move the call to another file, or below `if __name__ == "__main__":`'
        )
    words = [each for each in given if isinstance(each, str)]
    configs = [_resolved(each) for each in given if not isinstance(each, str)]
    with tempfile.TemporaryDirectory() as scratch:
        letter = Path(scratch) / "sweep.json"
        letter.write_text(json.dumps({"words": words, "configs": configs}), encoding="utf-8")
        code = _run([sys.executable, "-u", "-m", __name__, str(letter)])
        if code:
            raise (
                KeyboardInterrupt if code == 130 else RuntimeError(f"the sweep's process exited with {code}")
            )
        outcome = Outcome.model_validate_json(letter.read_bytes())
    if outcome.exit_code == 130:
        raise KeyboardInterrupt
    if outcome.error or not any(run.exists() for study in outcome.studies for run in study.runs):
        raise (InputError if outcome.exit_code == 2 else RuntimeError)(
            outcome.error or "no run began: see above"
        )
    return outcome


def _resolved(config: Any) -> dict[str, Any]:
    if not isinstance(config, Mapping):
        raise InputError(
            f"a sweep takes words such as 'seed=0,1', or composed configs, not a {type(config).__name__}"
        )
    tree: Any = config if OmegaConf.is_config(config) else OmegaConf.create(dict(config))
    if OmegaConf.select(tree, "hydra.sweeper.params", default=None):
        raise InputError(
            "this config is a whole sweep, of which a composed one holds only one job: give it as words"
        )
    tree = copy.deepcopy(tree)
    shrink(tree, typed_keys(tree))
    nodes = {key: tree[key] for key in tree if key != "hydra"}
    return {
        key: OmegaConf.to_container(each, resolve=True) if OmegaConf.is_config(each) else each
        for key, each in nodes.items()
    }


def _run(command: list[str]) -> int:
    """A notebook's output is no file that a child could share, so there the lines are passed on."""
    is_shared = sys.stdout is sys.__stdout__ and sys.stderr is sys.__stderr__
    streams: dict[str, Any] = {} if is_shared else {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    sys.stdout.flush()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, cwd=typed_in(), text=True, **streams
    ) as child:
        try:
            _pass_on(child)
        except KeyboardInterrupt:
            assert child.stdin
            child.stdin.close()  # it saves, and ends
            _pass_on(child)
            raise
    return child.returncode


def _pass_on(child: subprocess.Popen[str]) -> None:
    for line in child.stdout or ():
        print(line, end="", flush=True)
    child.wait()


def _main(letter: Path) -> None:
    from twenty48.commands.train import train

    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt.stop_at_end_of_input()
    asked = json.loads(letter.read_bytes())
    try:
        if asked["configs"] and any(not word.startswith("hydra") for word in asked["words"] if "=" in word):
            raise InputError("beside composed configs, only Hydra's own overrides can be given")
        outcome = train(["-m", *(word for word in asked["words"] if word != "-m")], asked["configs"])
    except (InputError, OSError) as error:
        outcome = Outcome(exit_code=2 if isinstance(error, InputError) else 1, error=str(error))
    except (KeyboardInterrupt, interrupt.Interrupted):
        outcome = Outcome(exit_code=130)
    except SystemExit:
        outcome = Outcome(
            exit_code=2, error="a sweep takes no flag that only prints, such as --help or --cfg"
        )
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    letter.write_text(outcome.model_dump_json(), encoding="utf-8")


if __name__ == "__main__":
    garbage.collect_seldom()
    os.environ[INSIDE] = "1"
    _main(Path(sys.argv[1]))
