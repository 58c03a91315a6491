"""Where the networks run, and how batches get there."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

import torch
from torch import Tensor

from hexalens.errors import HexalensError
from hexalens.progress import say

T = TypeVar("T")
R = TypeVar("R")


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise HexalensError("device is 'cuda', but PyTorch finds no CUDA device; use 'auto'")
    return torch.device(name)


def batch_size(device: torch.device) -> int:
    return 128 if device.type == "cuda" else 8


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Half precision on CUDA; on a CPU everything stays float32."""
    return torch.autocast(device.type, torch.float16, enabled=device.type == "cuda")


def send(batch: Tensor, device: torch.device) -> Tensor:
    """Start copying a batch to the device, from pinned memory so that the host does not wait."""
    if device.type == "cuda":
        return batch.pin_memory().to(device, non_blocking=True)
    return batch


class Halving(Generic[T, R]):
    """Runs `step` over a batch, in ever smaller parts for as long as the GPU's memory runs out.

    The size that fitted is kept for later batches.
    """

    def __init__(self, step: Callable[[list[T]], list[R]]) -> None:
        self.step = step
        self.limit: int | None = None

    def __call__(self, batch: list[T]) -> list[R]:
        results: list[R] = []
        while part := batch[len(results) :][: self.limit]:
            try:
                results += self.step(part)
            except torch.OutOfMemoryError:
                if len(part) == 1:
                    raise HexalensError(
                        "the GPU has no room for a single photo; free it, or use device 'cpu'"
                    ) from None
                self.limit = len(part) // 2
                say(f"The GPU is out of memory; going on with batches of {self.limit}.")
        return results
