"""What calls itself offline or disabled makes no request, with W&B's own defaults.

Those would reach W&B's servers, so the commands run in a network namespace that has only loopback.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import command
from tests.runs.wandb_server import Server

RUN = ["+exp=teacher", "budget=smoke", "threads=1", "steps=2k", "eval.games=2", "eval.times=1"]
SWEEP = f"import twenty48; twenty48.sweep(*{RUN}, 'seed=1,2')"


def packets():
    """How many IP packets this namespace has sent, or has tried to send without a route."""
    names, numbers = Path("/proc/net/snmp").read_text().splitlines()[:2]
    counts = dict(zip(names.split(), numbers.split(), strict=True))
    return int(counts["OutRequests"]) + int(counts["OutNoRoutes"])


def use_offline():
    assert "UP" not in subprocess.check_output(["ip", "-brief", "link"], text=True), "run this through pytest"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with Server() as server:
        os.environ["WANDB_BASE_URL"] = server.url
        assert "W&B ran offline" in command("train", *RUN)
        assert "W&B ran offline" in subprocess.check_output([sys.executable, "-c", SWEEP], text=True)
        assert "wandb login" in command("sync", code=2)
        assert "wandb login" in command("workspace", code=2)
        assert "grouped by" in command("workspace", "dry_run=true")

        Path(".netrc").write_text(f"machine 127.0.0.1:{server.server_port} login user password {'a' * 40}\n")
        assert "W&B ran offline" in command("train", *RUN, "tracker.mode=offline", "tracker.weights=true")
        command("train", *RUN, "seed=3", env=os.environ | {"WANDB_MODE": "disabled"})
        assert not (server.connections or packets()), f"{server.connections} connections, {packets()} packets"

        command("train", *RUN, "seed=4")  # the user was indeed logged in, and a request would be seen
        assert server.runs and server.connections and packets()


def test_nothing_is_sent_offline(tmp_path):
    unshare = ["unshare", "--net"] if os.getuid() == 0 else ["unshare", "--net", "--map-root-user"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.call([*unshare, "true"]):
        pytest.skip("this machine allows no network namespace")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not re.search("^WANDB_|proxy$", name, re.IGNORECASE)
    }
    environment |= {
        "NETRC": str(tmp_path / ".netrc"),
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    script = [*unshare, sys.executable, __file__]
    done = subprocess.run(script, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    use_offline()
