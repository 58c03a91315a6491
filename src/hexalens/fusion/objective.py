"""One pass over a batch: Algorithm 1 of Liu et al. from top to bottom, and the other losses."""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from hexalens.fusion.batches import Batch
from hexalens.fusion.contrastive import contrastive_loss
from hexalens.fusion.eam import (
    alignment_loss,
    gating_loss,
    reproduction_loss,
    resize_norm,
    total_variation,
)
from hexalens.fusion.net import FusionNet, PhotoBranch, SoundBranch
from hexalens.fusion.residual import corrected
from hexalens.fusion.settings import FusionSettings
from hexalens.photo.cams import grad_cam_plus_plus

_HEAD_WEIGHT = 0.1
"""The branches' heads never answer, so their loss must not crowd out the decoders'."""


@dataclass
class Outcome:
    """What a batch gave. A term that needs a modality the batch lacks is absent."""

    losses: dict[str, Tensor] = field(default_factory=dict)
    maps: dict[str, Tensor] = field(default_factory=dict)
    residual: Tensor | None = None


def run_batch(
    net: FusionNet,
    batch: Batch,
    confusion: Tensor,
    settings: FusionSettings,
    generator: torch.Generator | None = None,
) -> Outcome:
    """With a `generator` attention is sampled and modalities are dropped, as in training."""
    outcome, grids = Outcome(), []
    if len(batch.photo_labels):
        grids.append(net.photo.adapter(batch.tokens))
        saliency = visual_saliency(net.photo, grids[-1], batch.photo_labels)
        _run_branch(outcome, "v", net.photo, grids[-1], batch.photo_labels, saliency)
    if len(batch.sound_labels):
        grids.append(net.sound.adapter(batch.sketches, batch.features))
        _run_branch(outcome, "a", net.sound, grids[-1], batch.sound_labels, batch.acoustic_saliency)
    if batch.pairs:
        _run_pairs(
            outcome, net, batch, [grid[: batch.pairs] for grid in grids], settings, generator
        )

    features = torch.cat([grid.mean(dim=(2, 3)) for grid in grids])
    labels = torch.cat([batch.photo_labels, batch.sound_labels])
    losses = outcome.losses
    losses["R_gate"] = gating_loss(features, net.masks(labels))
    losses["L_contrastive"] = contrastive_loss(net.projection(features), labels, confusion)
    losses["L_xai"] = _weighted(
        losses, L_tv=settings.mu1, L_align=settings.mu2, R_gate=settings.mu3
    )
    losses["L_total"] = _weighted(
        losses,
        L_xai=1,
        L_decode_v=1,
        L_decode_a=1,
        L_fused=1,
        L_class_v=_HEAD_WEIGHT,
        L_class_a=_HEAD_WEIGHT,
        L_contrastive=settings.contrastive,
    )
    return outcome


@torch.no_grad()
def visual_saliency(branch: PhotoBranch, grids: Tensor, labels: Tensor) -> Tensor:
    """H_v = ResizeNorm(GradCAM++(A, c)), of the photo branch's own head.

    The head is linear in the mean of the cells, so every cell's gradient is its weights.
    """
    gradients = branch.head.weight[labels, :, None, None].expand_as(grids)
    return resize_norm(grad_cam_plus_plus(grids, gradients))


def _run_branch(
    outcome: Outcome,
    name: str,
    branch: PhotoBranch | SoundBranch,
    grids: Tensor,
    labels: Tensor,
    saliency: Tensor,
) -> None:
    decoded = branch.decode(grids, labels)
    logits = branch.head(grids.mean(dim=(2, 3)))
    outcome.maps |= {f"H_{name}": saliency, f"H_{name}_decoded": decoded}
    outcome.losses[f"L_decode_{name}"] = reproduction_loss(decoded, saliency)
    outcome.losses[f"L_class_{name}"] = functional.cross_entropy(logits, labels)


def _run_pairs(
    outcome: Outcome,
    net: FusionNet,
    batch: Batch,
    grids: list[Tensor],
    settings: FusionSettings,
    generator: torch.Generator | None,
) -> None:
    kept = _kept_modalities(batch.pairs, settings.modality_dropout, generator).to(batch.floor)
    photo, sound = (
        grid * keep[:, None, None, None] for grid, keep in zip(grids, kept, strict=True)
    )
    joint, marginal = net.attention(photo, sound, generator)
    outcome.residual = net.residual(joint) * batch.trust[:, None]
    log_p = corrected((batch.floor * kept[..., None]).sum(dim=0), outcome.residual, net.paired)
    outcome.losses["L_fused"] = functional.nll_loss(log_p, batch.sound_labels[: batch.pairs])

    gate, fused = net.gate(outcome.maps["H_v"][: batch.pairs], outcome.maps["H_a"][: batch.pairs])
    outcome.maps |= {"G": gate, "H_c": fused, "M_c": marginal}
    whole = kept.prod(dim=0)
    divergence = alignment_loss(fused, marginal, settings.align_temperature)
    outcome.losses["L_align"] = (whole * divergence).sum() / whole.sum().clamp_min(1)
    outcome.losses["L_tv"] = total_variation(fused)


def _kept_modalities(pairs: int, dropout: float, generator: torch.Generator | None) -> Tensor:
    """(modality, pair) mask. A pair never loses both."""
    if generator is None:
        return torch.ones(2, pairs)
    draw = torch.rand(pairs, generator=generator)
    return torch.stack([draw >= dropout / 2, draw <= 1 - dropout / 2])


def _weighted(losses: dict[str, Tensor], **weights: float) -> Tensor:
    return torch.stack([w * losses[name] for name, w in weights.items() if name in losses]).sum()
