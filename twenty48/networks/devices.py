"""Choosing the torch device."""

import re

from twenty48.core.errors import InputError


def pick_device(name: str) -> str:
    """The named device if this machine has it. `auto` is CUDA, else MPS, else the CPU."""
    import torch  # here, so that `check_device` is quick for commands that need no torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if match := re.fullmatch(r"cuda(?::(\d+))?", name):
        present = int(match[1] or 0) < torch.cuda.device_count()
    elif name in ("cpu", "mps"):
        present = name == "cpu" or torch.backends.mps.is_available()
    else:
        raise InputError(f"device={name}: choose auto, cpu, cuda, cuda:N or mps")
    if not present:
        raise InputError(f"device={name}: this machine has no such device")
    return name


def check_device(name: str) -> None:
    if name not in ("auto", "cpu"):
        pick_device(name)
