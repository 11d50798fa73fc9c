"""Where and with what a run was made."""

import platform
import re
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from twenty48.core.machine import usable_cores, usable_memory

_LIBRARIES = (
    "twenty48",
    "numpy",
    "numba",
    "torch",
    "stable-baselines3",
    "sb3-contrib",
    "gymnasium",
    "hydra-core",
    "wandb",
)


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: _version(name) for name in _LIBRARIES}}


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:  # as when a source tree is run without pip
        return "unknown"


def hardware(device: str, threads: int) -> dict[str, str | int]:
    cpu = platform.processor() or platform.machine()
    if sys.platform == "linux" and (
        match := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    ):
        cpu = match[1]
    if device.startswith("cuda"):
        import torch

        device = torch.cuda.get_device_name(device)
    return {
        "cpu": cpu,
        "cores": usable_cores(),
        "memory_gb": round(usable_memory() / 2**30),
        "system": platform.system(),
        "device": device,
        "threads": threads,
    }
