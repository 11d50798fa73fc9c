"""A sweep in a process of its own, for `twenty48.sweep`.

The caller keeps its signal handlers, threads, seeds and Hydra, needs no main guard, and has its modules read
anew at each call, so an edit between two calls counts.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twenty48.commands.train import train
from twenty48.core import garbage, interrupt
from twenty48.core.errors import InputError
from twenty48.core.machine import require_sweeps
from twenty48.storage.study import Study
from twenty48.sweeps.adapter.composer import composed_values, typed_in

INSIDE = "TWENTY48_SWEEPING"


def sweep_in_child(given: Sequence[str | Mapping[str, Any]]) -> tuple[Sequence[Study], Sequence[str]]:
    """The sweep's studies, and the modules that their runs need."""
    require_sweeps()
    if os.environ.get(INSIDE):
        raise InputError(
            "twenty48.sweep was called while a sweep imported your module: "
            'move the call to another file, or below `if __name__ == "__main__":`'
        )
    for each in given:
        if not isinstance(each, str | Mapping):
            raise InputError(
                f"a sweep takes words such as 'seed=0,1', or composed configs, not a {type(each).__name__}"
            )
    words = [each for each in given if isinstance(each, str) and each != "-m"]
    configs = [composed_values(each) for each in given if isinstance(each, Mapping)]
    if configs and any(not word.startswith("hydra") for word in words if "=" in word):
        raise InputError("beside composed configs, only Hydra's own overrides can be given")
    if "dry_run=true" in map(str.lower, words) or any(config.get("dry_run") for config in configs):
        raise InputError(
            "a dry run has no results to return: use python -m twenty48.train -m ... dry_run=true"
        )
    with tempfile.TemporaryDirectory() as scratch:
        letter = Path(scratch) / "sweep.pickle"  # the question, and then the answer
        letter.write_bytes(pickle.dumps((["-m", *words], configs)))
        if code := _run([sys.executable, "-u", "-m", __name__, str(letter)]):
            raise (
                KeyboardInterrupt if code == 130 else RuntimeError(f"the sweep's process exited with {code}")
            )
        answer = pickle.loads(letter.read_bytes())
    if isinstance(answer, Exception):
        raise answer
    return answer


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
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt.stop_at_end_of_input()
    answer: object = RuntimeError("no run began: see above")
    try:
        _, studies, trusted = train(*pickle.loads(letter.read_bytes()))
        if any(study.has_begun for study in studies):
            answer = studies, trusted
    except (InputError, OSError) as error:
        answer = error
    except KeyboardInterrupt, interrupt.Interrupted:
        sys.exit(130)
    except SystemExit:
        answer = InputError("a sweep takes no flag that only prints, such as --help or --cfg")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    letter.write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    garbage.collect_seldom()
    os.environ[INSIDE] = "1"
    _main(Path(sys.argv[1]))
