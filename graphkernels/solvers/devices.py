"""Where torch runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from graphkernels.errors import GraphKernelsError

if TYPE_CHECKING:
    import torch


def check_device(name: object) -> None:
    """Refuse a name that is no device. This doesn't import torch."""
    if not (isinstance(name, str) and re.fullmatch(r"auto|cpu|cuda(:\d+)?", name)):
        raise GraphKernelsError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N'; got {name!r}")


def resolve_device(name: str) -> "torch.device":
    """The device of that name, which must be present. `auto` is the GPU when there is one."""
    import torch

    check_device(name)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        found = f"{count} CUDA devices" if torch.version.cuda else "none: this build of torch has no CUDA support"
        raise GraphKernelsError(f"the device {name} was asked for, and torch finds {found}; use the device cpu or auto")
    return device


@contextmanager
def training_on_one_core() -> Iterator[None]:
    """Enable gradients, and keep this thread's small torch operations off the cores where other tasks run.

    OpenMP's limit belongs to the calling thread, so no other thread sees it.
    """
    import torch
    from threadpoolctl import ThreadpoolController

    torch.get_num_threads()  # torch sets a thread's limit on first use, which would undo ours
    with ThreadpoolController().select(user_api="openmp").limit(limits=1), torch.enable_grad():
        yield


def batch_bytes(device: "torch.device") -> int:
    """The memory that one batched operation may take: a third of what is free on a card."""
    import torch

    if device.type != "cuda":
        return 2**26
    reusable = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return (torch.cuda.mem_get_info(device)[0] + reusable) // 3
