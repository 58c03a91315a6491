"""Operations on batches of maps, shaped (..., height, width)."""

from torch import Tensor
from torch.nn import functional


def normalise(maps: Tensor) -> Tensor:
    """Stretch each map to [0, 1]. A flat map becomes all zeros."""
    lifted = maps - maps.amin(dim=(-2, -1), keepdim=True)
    return lifted / (lifted.amax(dim=(-2, -1), keepdim=True) + 1e-7)


def resize(maps: Tensor, size: tuple[int, int]) -> Tensor:
    """Resize bilinearly to (height, width), averaging where it shrinks."""
    planes = maps.reshape(-1, 1, *maps.shape[-2:])
    shrinks = size[0] < maps.shape[-2] or size[1] < maps.shape[-1]
    resized = functional.interpolate(planes, size, mode="bilinear", antialias=bool(shrinks))
    return resized.reshape(*maps.shape[:-2], *size)
