import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.commands import QUIET, command

ROOT = Path(__file__).parent.parent


def test_a_wheel_built_from_the_sdist_trains_in_any_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    options = {"cwd": elsewhere, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path / "site/twenty48/conf") in command("train", "--info", "searchpath", **options)
    assert "Mean score" in command("train", "+exp=runD", *QUIET, **options)
    assert {path.name for path in (ROOT / "twenty48").glob("models/*/*")} == {
        path.name for path in (tmp_path / "site/twenty48").glob("models/*/*")
    }
