"""Which edits change the digests of a part's source."""

import ast
import site
from concurrent.futures import ThreadPoolExecutor

import pytest

from twenty48.core import sources
from twenty48.core.sources import PACKAGE, source_digests

FILES = {
    "ideas.py": """
import importlib
import helpers
from mine import Net
from stars import *

X = helpers.register("corner", 1.0)

class Registered(helpers.Base):
    width = 64

def term(x):
    "Words."
    from late import offset
    return importlib.import_module("named").factor * offset

if __name__ == "__main__":
    pass
else:
    POWER = 2
""",
    "helpers.py": "import installed.inner\nclass Base: pass\ndef register(name, weight): return weight + 4",
    "late.py": "offset = 6",
    "named.py": "factor = 7",
    "stars.py": "starred = 8",
    "mine/__init__.py": "from .nets import Net",
    "mine/nets.py": "from .deep import sizes",
    "mine/deep/sizes.py": "WIDTH = 9",
    "mine/plots.py": "COLOUR = 'red'",
    "site/installed/__init__.py": "",
    "site/installed/inner.py": "from . import further",
    "site/installed/further.py": "SCALE = 10",
}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ('"corner", 1.0', '"corner", 2.0', True),
        ("width = 64", "width = 32", True),
        ("POWER = 2", "POWER = 3", True),
        ("POWER = 2", "POWER = 2.0", True),
        ("weight + 4", "weight + 5", True),
        ("offset = 6", "offset = 0", True),
        ("factor = 7", "factor = 0", True),
        ("starred = 8", "starred = 0", True),
        ("WIDTH = 9", "WIDTH = 0", True),
        ("SCALE = 10", "SCALE = 0", True),
        ("'red'", "'blue'", False),
        ('"Words."', '"Others."  # and a remark', False),
        ('("corner", 1.0)', "(\n    'corner',\n    1.0,\n)", False),
    ],
)
def test_a_file_counts_whole_and_so_does_all_that_it_imports(write, tmp_path, monkeypatch, old, new, counts):
    monkeypatch.setattr(site, "getusersitepackages", lambda: tmp_path / "site")

    def digests(old="", new=""):
        for name, text in FILES.items():
            write(name, text.replace(old, new))
        monkeypatch.syspath_prepend(tmp_path / "site")
        return source_digests(["ideas.term"])

    assert old in "".join(FILES.values())
    assert (digests() != digests(old, new)) == counts


def test_reports_and_commands_are_no_part_of_a_run(write):
    write("ideas.py", "import twenty48")
    names = source_digests(["ideas.Net", "twenty48.learners.ppo.learner.PPOLearner"])
    layers = {name.split(".")[1] for name in names if "." in name}
    assert {"learners", "game", "networks"} <= layers and not layers & {
        "reports",
        "commands",
        "sweeps",
        "runs",
    }


def test_kernels_read_nothing_from_the_files_that_their_digest_leaves_out():
    read = {}
    for path in PACKAGE.rglob("*.py"):
        if "game.jit" not in (text := path.read_text(encoding="utf-8")):
            continue
        nodes = ast.parse(text).body
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        left_out = {a.name for i in imports if i.module.startswith(sources._BESIDE_KERNELS) for a in i.names}
        for node in nodes:
            if {"kernel", "hot_kernel", "inline"} & {*map(ast.unparse, getattr(node, "decorator_list", []))}:
                names = {
                    each.id for line in node.body for each in ast.walk(line) if isinstance(each, ast.Name)
                }
                read[path, node.name] = names & left_out
    assert read and not any(read.values())


def test_threads_agree_on_the_digests():
    """A sweep's progress display asks for them while a run does."""
    sources.forget()
    sources._parsed.cache_clear()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(source_digests, [["twenty48.learners.ntuple.learner"]] * 2)
    assert first == second
