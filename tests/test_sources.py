"""Which edits change the digest of a definition."""

import pytest

from twenty48.core.sources import code_digest

IDEAS = """
import numpy as np
import helpers
from helpers import scaled
from stars import *

POWER = 2
OTHER = np.ones(3)
TABLE = {}
TABLE["a"] = 1

def register(function):
    TABLE[function.__name__] = function

@register
def entered():
    return 10

def term(x):
    "Words."
    from late import offset
    return scaled(x) ** POWER + helpers.shifted(x) + offset + starred + TABLE["a"]

class Net:
    width = 64

if __name__ == "__main__":
    print(99)
"""
FILES = {
    "ideas.py": IDEAS,
    "helpers.py": "def scaled(x): return 3 * x\ndef shifted(x): return x + 4\ndef idle(): return 5\n",
    "late.py": "offset = 6",
    "stars.py": "starred = 7\nunseen = 8",
}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("POWER = 2", "POWER = 3", True),
        ("3 * x", "4 * x", True),
        ("x + 4", "x + 5", True),
        ("offset = 6", "offset = 7", True),
        ("starred = 7", "starred = 0", True),
        ('TABLE["a"] = 1', 'TABLE["a"] = 2', True),
        ("return 10", "return 11", True),
        ("import scaled", "import shifted as scaled", True),
        ("width = 64", "width = 32", False),
        ("np.ones(3)", "np.ones(4)", False),
        ("return 5", "return 6", False),
        ("unseen = 8", "unseen = 9", False),
        ('"Words."', '"Others."  # and a remark', False),
        ("print(99)", "print(98)", False),
        ("import numpy as np", "import numpy as np\nimport os\n\n", False),
    ],
)
def test_a_digest_covers_what_a_definition_uses_and_no_more(write, old, new, counts):
    def digest(old="", new=""):
        for name, text in FILES.items():
            write(name, text.replace(old, new))
        return code_digest("ideas.term")

    assert old in "".join(FILES.values())
    assert (digest() != digest(old, new)) == counts


@pytest.mark.parametrize(
    "code",
    [
        "def term(): return globals()['other']\nother = VALUE",
        "from trace import ALL, enter\n@enter\ndef other(): return VALUE\ndef term(): return ALL[0]()",
        "class Base: pass\nclass Other(Base): x = VALUE\ndef term(): return Base.__subclasses__()[0].x",
        "import importlib\ndef term(): return importlib.import_module('trace').x",
        "if True:\n from trace import x\nelse:\n from math import pi as x\ndef term(): return x",
    ],
)
def test_code_that_is_reached_indirectly_counts(write, code):
    digests = set()
    for value in (1, 2):
        write("trace.py", f"ALL = []\nenter = ALL.append\nx = {1 if 'VALUE' in code else value}")
        write("ideas.py", code.replace("VALUE", str(value)))
        digests.add(code_digest("ideas.term"))
    assert len(digests) == 2


def test_a_package_is_followed_through_its_relative_imports(write):
    digests = set()
    for value in (1, 2):
        write("mine/__init__.py", "from .nets import Net")
        write("mine/nets.py", "from . import sizes\nclass Net: width = sizes.WIDTH")
        write("mine/sizes.py", f"WIDTH = {value}")
        digests.add(code_digest("mine.Net"))
    assert len(digests) == 2
