"""The floor: the product of the two calibrated classifiers, as likelihood ratios."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

_TRUSTED_SHARE = 0.98
"""This share of inputs like the training data count in full."""
_DOUBTED = 0.75
"""Weight falls to 0 at this share of the trusted familiarity. A steeper fall would silence clean
inputs that are just a little unusual."""


@dataclass(frozen=True)
class Evidence:
    """What one modality says about some observations."""

    log_ratios: Tensor
    """(row, class) log of probability over prior; 0 for a class that it never saw."""
    reliability: Tensor
    """(row,) from 0, unlike anything it was trained on, to 1."""

    def __getitem__(self, rows: Tensor) -> "Evidence":
        return Evidence(self.log_ratios[rows], self.reliability[rows])


@dataclass(frozen=True)
class Witness:
    """What fusion knows about one modality's classifier."""

    classes: tuple[int, ...]
    """The study's number for each of its outputs."""
    doubted: float
    """The familiarity at and below which it gets no weight."""
    trusted: float
    """The familiarity from which it gets all."""

    @classmethod
    def from_training(cls, labels: Tensor, held_out_familiarity: Tensor) -> "Witness":
        classes = tuple(labels.unique().tolist())
        scored = held_out_familiarity[~held_out_familiarity.isnan()].float()
        if not len(scored):
            return cls(classes, doubted=-2.0, trusted=-1.0)
        trusted = max(float(scored.quantile(1 - _TRUSTED_SHARE)), 1e-3)
        return cls(classes, _DOUBTED * trusted, trusted)

    def evidence(self, logits: Tensor, familiarity: Tensor, study_classes: int) -> Evidence:
        """logits: (row, output), calibrated for equally likely classes; familiarity: (row,)"""
        log_ratios = torch.zeros(len(logits), study_classes)
        log_ratios[:, self.classes] = logits.float().log_softmax(1) + math.log(len(self.classes))
        reliability = (familiarity.float() - self.doubted) / (self.trusted - self.doubted)
        return Evidence(log_ratios, reliability.nan_to_num(1).clamp(0, 1))


def weighed(photo: Evidence, sound: Evidence) -> Tensor:
    """(modality, row, class) log ratios, whose sum over the modalities is the floor's logits.

    Weights are relative: the more reliable modality always counts in full.
    """
    reliability = torch.stack([photo.reliability, sound.reliability]) + 1e-6
    weights = reliability / reliability.amax(dim=0)
    return weights[..., None] * torch.stack([photo.log_ratios, sound.log_ratios])


def trust(photo: Evidence, sound: Evidence) -> Tensor:
    """(row,) how far anything learnt from clean pairs applies: the lesser reliability."""
    return torch.minimum(photo.reliability, sound.reliability)


def photo_share(log_ratios: Tensor, answers: Tensor) -> Tensor:
    """(row,) the photo's part of the evidence for each answer; the rest is the sound's.

    log_ratios: as `weighed` gives them; answers: (row,) class numbers
    """
    support = log_ratios[:, torch.arange(len(answers)), answers].relu() + 1e-9
    return support[0] / support.sum(dim=0)
