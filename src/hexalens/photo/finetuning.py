"""Training a backbone on a study's labels, through a linear head."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from timm.models import group_parameters
from torch import Tensor, nn
from torch.nn import functional

from hexalens.checkpoint import Run
from hexalens.data.prefetch import prefetch
from hexalens.data.shots import Shot
from hexalens.device import batch_size, send
from hexalens.errors import HexalensError
from hexalens.params import Finetune
from hexalens.photo.backbones import Network
from hexalens.photo.extraction import shot_pixels
from hexalens.progress import say, track

_LAYER_DECAY = 0.8
_HEAD_RATE = 10
"""Times the last block's learning rate, since the head starts from nothing."""
_WARM_UP = 0.1
_SMALLEST_CROP = 0.6
"""As a share of each side."""

Labelled = tuple[Sequence[Shot], NDArray[Any]]


class Tunable(Network):
    """A timm model and a head for the study's classes. Batch norms keep their statistics."""

    def __init__(self, model: Any, classes: int) -> None:
        super().__init__(model)
        self.head = nn.Linear(model.num_features, classes)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, pixels: Sequence[NDArray[np.uint8]]) -> Tensor:
        """The features, on which `head` answers."""
        images = self.images(pixels)
        with torch.autocast("cuda", torch.float16, enabled=images.is_cuda):
            cells = self.model.forward_features(images)
            return self.model.forward_head(cells, pre_logits=True).float()

    @torch.no_grad()
    def features(self, shots: Sequence[Shot]) -> Tensor:
        batches = prefetch(shot_pixels, shots, batch_size(self.mean.device))
        return torch.cat([self(b) for b in track(batches, "Describing", len(shots), size=len)])

    @torch.no_grad()
    def accuracy(self, shots: Sequence[Shot], labels: NDArray[Any]) -> float:
        return float((self.head(self.features(shots)).argmax(dim=1).cpu().numpy() == labels).mean())


def finetune(
    net: Tunable, train: Labelled, val: Labelled, settings: Finetune, seed: int, checkpoint: Path
) -> list[dict[str, float]]:
    """Leave `net` at the epoch of its best validation accuracy, and return each epoch's figures.

    It goes on from `checkpoint` if that is of the same data and settings.
    """
    optimizer = torch.optim.AdamW(_learning(net, settings), weight_decay=0.05)
    rows = [([shot.key for shot in shots], labels.tolist()) for shots, labels in (train, val)]
    run = Run(net, optimizer, hashlib.sha256(repr((rows, settings, seed)).encode()).hexdigest())
    run.resume(checkpoint)
    for epoch in range(len(run.curves), settings.epochs):
        try:
            losses = list(_train_epoch(net, optimizer, train, settings, seed, epoch))
        except torch.OutOfMemoryError:
            raise HexalensError("the GPU is out of memory; lower finetune.batch_size") from None
        figures = {"train/loss": float(torch.stack(losses).mean())}
        if len(val[0]):
            figures["val/accuracy"] = net.accuracy(*val)
        say(f"Epoch {epoch + 1}: " + ", ".join(f"{name} {v:.3f}" for name, v in figures.items()))
        run.curves.append(figures)
        if figures.get("val/accuracy", 0) >= max(f.get("val/accuracy", 0) for f in run.curves):
            run.best = {name: tensor.clone() for name, tensor in net.state_dict().items()}
        run.save(checkpoint)
    net.load_state_dict(run.best)
    return run.curves


def _learning(net: Tunable, settings: Finetune) -> list[dict[str, Any]]:
    """The optimizer's groups, each with its `peak` rate. All other weights are frozen."""
    by_depth = group_parameters(
        net.model, net.model.group_matcher(coarse=False), return_values=True
    )
    published_head = set(net.model.get_classifier().parameters())
    blocks = [[p for p in by_depth[n] if p not in published_head] for n in sorted(by_depth)]
    last_first = [block for block in reversed(blocks) if block]
    if all(parameter.ndim == 1 for parameter in last_first[0]):  # A final norm is no block.
        last_first[:2] = [last_first[0] + last_first[1]]
    groups: list[dict[str, Any]] = [
        {"params": block, "peak": settings.learning_rate * _LAYER_DECAY**depth}
        for depth, block in enumerate(last_first[: settings.blocks])
    ]
    net.model.requires_grad_(False)
    for group in groups:
        for parameter in group["params"]:
            parameter.requires_grad_()
    return [*groups, {"params": net.head.parameters(), "peak": settings.learning_rate * _HEAD_RATE}]


def _train_epoch(
    net: Tunable,
    optimizer: torch.optim.Optimizer,
    train: Labelled,
    settings: Finetune,
    seed: int,
    epoch: int,
) -> Iterator[Tensor]:
    """Yield each step's loss. Chance is seeded by the epoch, so a resumed run draws the same."""
    (shots, labels), device = train, net.mean.device
    order = np.random.default_rng([seed, epoch]).permutation(len(shots))
    targets = torch.from_numpy(labels[order]).split(settings.batch_size)
    batches = prefetch(partial(_jittered, shots, [seed, epoch]), order, settings.batch_size)
    shown = track(batches, f"Fine-tuning, epoch {epoch + 1}", len(shots), size=len)
    scaler = torch.amp.GradScaler(device.type, 1024, enabled=device.type == "cuda")
    for step, (pixels, wanted) in enumerate(zip(shown, targets, strict=True)):
        done = (epoch + (step + 0.5) / len(targets)) / settings.epochs
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        logits = net.head(net(pixels))
        loss = functional.cross_entropy(logits, send(wanted, device), label_smoothing=0.1)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        yield loss.detach()


def _jittered(shots: Sequence[Shot], seeds: list[int], row: int) -> NDArray[np.uint8]:
    """A random crop, mirrored half of the time."""
    random, shot = np.random.default_rng([*seeds, row]), shots[row]
    width, height = random.uniform(_SMALLEST_CROP, 1, 2)
    left, top = random.uniform(0, [1 - width, 1 - height])
    pixels = shot_pixels(shot, (left, top, left + width, top + height))
    return pixels[:, ::-1] if random.random() < 0.5 else pixels
