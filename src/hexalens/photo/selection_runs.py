"""Attention selection over many photos' stored maps."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hexalens.device import batch_size, pick_device, send
from hexalens.photo.selection import fuse, selection_net
from hexalens.store import Record


def trained_net(views: int, shared: float, disputed: float, seed: int, device: str) -> Record:
    from hexalens.photo.selection_training import train_selection_net  # It alone needs timm.

    net = train_selection_net(views, shared, disputed, seed, pick_device(device))
    return {name: tensor.cpu().numpy() for name, tensor in net.state_dict().items()}


def fuse_rows(
    rows: Sequence[Sequence[NDArray[Any]]],
    shared: float,
    disputed: float,
    weights: Record | None,
    device_name: str,
) -> Iterator[list[Record]]:
    """The fused `map` of each row of locator maps, through a net with `weights` if given."""
    device = pick_device(device_name)
    net = selection_net(weights).to(device) if weights else None
    size = batch_size(device)
    for first in range(0, len(rows), size):
        by_view = zip(*rows[first : first + size], strict=True)
        views = [send(torch.from_numpy(np.stack(maps)), device) for maps in by_view]
        yield [{"map": row} for row in fuse(views, shared, disputed, net).half().cpu().numpy()]
