"""The cross-species contrastive loss."""

import torch
from torch import Tensor
from torch.nn import functional

_TEMPERATURE = 0.1
_HARDNESS = 4
"""The most confused species counts as this many more negatives."""


def contrastive_loss(embeddings: Tensor, labels: Tensor, confusion: Tensor) -> Tensor:
    """Supervised contrastive loss (Khosla et al., Eq. 2) with confusable species weighted up.

    Photos and sounds are rows alike, so a photo's positives include its species' songs.
    embeddings: (row, feature); labels: (row,); confusion: (class, class) in [0, 1]
    """
    points = functional.normalize(embeddings, dim=1)
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    similarity = (points @ points.T / _TEMPERATURE).masked_fill(itself, -1e4)
    weighted = similarity + (_HARDNESS * confusion[labels][:, labels]).log1p()
    log_p = similarity - weighted.logsumexp(dim=1, keepdim=True)
    positives = (labels[:, None] == labels) & ~itself
    per_row = -(log_p * positives).sum(dim=1) / positives.sum(dim=1).clamp_min(1)
    return per_row.sum() / positives.any(dim=1).sum().clamp_min(1)


def confusion_of(log_ratios: Tensor, labels: Tensor, classes: tuple[int, ...]) -> Tensor:
    """(class, class) how readily one classifier takes two species for each other; at most 1.

    log_ratios: (row, class), out of fold; classes: those that it knows
    """
    probabilities = torch.zeros_like(log_ratios)
    probabilities[:, classes] = log_ratios[:, classes].softmax(dim=1)
    members = functional.one_hot(labels, log_ratios.shape[1]).float()
    taken_for = (members.T @ probabilities / members.sum(0).clamp_min(1)[:, None]).fill_diagonal_(0)
    return (taken_for + taken_for.T) / (taken_for + taken_for.T).max().clamp_min(1e-6)
