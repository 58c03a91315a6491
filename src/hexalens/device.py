"""Where the networks run, and how batches get there."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from hexalens.errors import HexalensError
from hexalens.params import BATCH_SIZES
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
    return BATCH_SIZES[device.type]


def fast_arithmetic(device: torch.device) -> AbstractContextManager[object]:
    """Mixed precision on CUDA. A CPU stays in float32, with oneDNN's kernels on x86."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.float16)
    if torch.onnx.is_in_onnx_export():
        return nullcontext()
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return _LinearByOneDnn() if x86 and torch.backends.mkldnn.is_available() else nullcontext()


class _LinearByOneDnn(TorchFunctionMode):
    """PyTorch gives linear layers to MKL, which runs at half speed on AMD processors.

    As 1x1 convolutions they go to oneDNN, which is as fast on either make.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (self._linear if func is functional.linear else func)(*args, **(kwargs or {}))

    @staticmethod
    def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        column = rows.reshape(1, -1, 1, rows.shape[-1]).permute(0, 3, 1, 2)
        out = torch.mkldnn_convolution(
            column, weight[..., None, None], bias, (0, 0), (1, 1), (1, 1), 1
        )
        return out.permute(0, 2, 3, 1).reshape(*rows.shape[:-1], -1)


def keep_freed_memory() -> None:
    """glibc hands each layer's memory back to the kernel, which costs a small ViT a fifth of its
    time. It keeps twice the largest block of up to 32 MiB that it has seen freed."""
    np.empty(31 * 2**20, np.uint8)


def send(batch: Tensor, device: torch.device) -> Tensor:
    """Start copying a batch to the device, from pinned memory so that the host does not wait."""
    if device.type == "cuda":
        return batch.pin_memory().to(device, non_blocking=True)
    return batch


def pixel_batch(pixels: Sequence[NDArray[np.uint8]], device: torch.device) -> Tensor:
    """(batch, height, width, 3). Photos travel to the device as bytes."""
    return send(torch.from_numpy(np.stack(pixels)), device)


def to_records(batch: dict[str, Tensor]) -> list[dict[str, NDArray[Any]]]:
    """One record a row, with one copy to the host for each name."""
    arrays = [tensor.cpu().numpy() for tensor in batch.values()]
    return [dict(zip(batch, row, strict=True)) for row in zip(*arrays, strict=True)]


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
