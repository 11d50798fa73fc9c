"""Choosing the torch device."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from twenty48.core.errors import InputError

if TYPE_CHECKING:
    import torch


def pick_device(name: str) -> str:
    """The named device if this machine has it. `auto` is CUDA, else the CPU: MPS lacks some operations."""
    import torch  # here, so that `check_device` is quick for commands that need no torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if match := re.fullmatch(r"cuda(?::(\d+))?", name):
        present = int(match[1] or 0) < torch.cuda.device_count()
        torch.backends.cudnn.allow_tf32 = False  # its rounding would change a convolutional agent's moves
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


def cards_for(name: str) -> list[str]:
    """The CUDA cards among which jobs with this device choose, as CUDA_VISIBLE_DEVICES names them."""
    if name not in ("auto", "cuda"):
        return []
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    return [visible[number] if visible[0] else str(number) for number in range(torch.cuda.device_count())]


def memory_to_share(card: str) -> int:
    """The card's free bytes, or 0 if they are unknown or it serves one process at a time.

    Asking torch would itself take a share of the card.
    """
    query = ["--query-gpu=memory.free,compute_mode", "--format=csv,noheader,nounits", f"--id={card}"]
    try:
        answer = subprocess.run(["nvidia-smi", *query], capture_output=True, text=True, timeout=30).stdout
    except OSError, subprocess.TimeoutExpired:
        return 0
    return int(match[1]) << 20 if (match := re.fullmatch(r"(\d+), Default\s*", answer)) else 0


def uploaded(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """On CUDA through pinned memory, so that the copy need not wait for the work before it."""
    import torch

    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def require_bf16(name: str) -> None:
    import torch

    if pick_device(name).startswith("cuda") and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise InputError("this card only emulates bf16, which is slow: set distill.precision=float32")


@contextmanager
def tf32(enabled: bool) -> Iterator[None]:
    """Products on CUDA round their factors to 10 bits. Other devices have no such mode."""
    import torch

    before, torch.backends.cuda.matmul.allow_tf32 = torch.backends.cuda.matmul.allow_tf32, enabled
    try:
        yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = before
