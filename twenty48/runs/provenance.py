"""Where and with what a run was made."""

import platform
import re
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from twenty48.core.machine import usable_cores, usable_memory
from twenty48.core.sources import LIBRARIES

_LIBRARIES = ("twenty48", *(name.replace("_", "-") for name in LIBRARIES), "hydra-core", "wandb")
_CPU_INFO = Path("/proc/cpuinfo")


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: _version(name) for name in _LIBRARIES}}


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:  # as when a source tree is run without pip
        return "unknown"


def hardware(device: str, threads: int) -> dict[str, str | int]:
    described = _CPU_INFO.read_text() if _CPU_INFO.exists() else ""
    cpu, *_ = *re.findall(r"model name\s*: (.+)", described), platform.processor() or platform.machine()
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
