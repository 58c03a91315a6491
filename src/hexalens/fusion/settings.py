"""The settings of fusion's training. Nothing here imports torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FusionSettings:
    epochs: int = 20
    patience: int = 5
    """Epochs without a better validation loss before training stops."""
    rows_per_epoch: int = 2048
    """An epoch draws at most this many observations, which bounds the time on large studies."""
    batch_size: int = 8
    learning_rate: float = 2e-3
    mu1: float = 0.1
    """The weight of L_tv."""
    mu2: float = 0.1
    """The weight of L_align."""
    mu3: float = 0.1
    """The weight of R_gate."""
    contrastive: float = 0.1
    """The weight of the contrastive loss."""
    align_temperature: float = 0.25
    modality_dropout: float = 0.3
    """The share of training pairs that lose one modality."""
    top_k: int = 8
    channel_budget: int = 128
    seed: int = 0
