"""How like the training data an input is, which decides `known`."""

import torch
from torch import Tensor

_NEIGHBOURS = 3
_CHUNK = 4096


def familiarity(similarities: Tensor) -> Tensor:
    """Mean similarity to the nearest training rows.

    similarities: (row, reference), -inf where a reference must not count
    """
    nearest = similarities.topk(min(_NEIGHBOURS, similarities.shape[1]), dim=1).values
    counted = nearest > -torch.inf
    return torch.where(counted, nearest, 0).sum(dim=1) / counted.sum(dim=1)


def held_out_familiarity(
    points: Tensor, groups: Tensor, references: Tensor, reference_groups: Tensor
) -> Tensor:
    """Familiarity of training rows as if each one's group had not been trained on.

    points: (row, feature) and references: (reference, feature), both of unit length
    """
    return torch.cat(
        [
            familiarity(
                (chunk @ references.T).masked_fill(own[:, None] == reference_groups, -torch.inf)
            )
            for chunk, own in zip(points.split(_CHUNK), groups.split(_CHUNK), strict=True)
        ]
    )


def known_threshold(held_out: Tensor, accept: float) -> float:
    """The familiarity that the share `accept` of new files of the trained classes reach."""
    scored = held_out[~held_out.isnan()].sort().values
    if not len(scored):
        return 1.0
    return float(scored[max(int((len(scored) + 1) * (1 - accept)) - 1, 0)])
