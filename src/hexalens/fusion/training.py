"""Training the dual-branch net and its EAM from cached arrays."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.checkpoint import Run
from hexalens.fusion.batches import Batch, Rows, Split
from hexalens.fusion.contrastive import confusion_of
from hexalens.fusion.net import FusionConfig, FusionNet
from hexalens.fusion.objective import run_batch
from hexalens.fusion.settings import FusionSettings
from hexalens.fusion.validation import example_maps, mean_figures, validate
from hexalens.progress import track
from hexalens.sound.classifier import SoundClassifier
from hexalens.sound.front_end import COLUMNS

_MOST_WINDOWS = 20_000
"""Training keeps about this many windows in memory, and at least one of each recording."""
_WARM_UP = 0.05


@dataclass(frozen=True)
class TrainedFusion:
    net: FusionNet
    """On the CPU, with the weights of the best epoch."""
    curves: list[dict[str, float]]
    """For each epoch, `train/` and `val/` figures by name."""
    best_epoch: int
    """Counted from 0."""
    examples: dict[str, NDArray[np.float32]]
    """(example, 64, 64): H_v, H_a, their `_decoded` twins, G, M_c and H_c, as far as they exist."""


class Trainer:
    """A study's rows made ready once, for any number of trainings."""

    def __init__(
        self,
        classifier: SoundClassifier,
        train: Split,
        validation: Split,
        classes: int,
        device: torch.device,
    ) -> None:
        self.device = device
        sound = train.sounds.witness()
        photo = train.photos.witness() if train.photos and len(train.photos.labels) else None
        channels = 0 if train.tokens is None else train.tokens.shape[1]
        self._config = partial(FusionConfig, classes, sound, photo, channels)
        classifier = SoundClassifier(classifier.front_end, classifier.state_dict()).to(device)
        rows = partial(Rows, classifier=classifier, classes=classes, sound=sound, photo=photo)
        self._rows = rows(train, windows_each=max(_MOST_WINDOWS // len(train.windows), 1))
        self._held_out = rows(validation, windows_each=1)

    def train(self, settings: FusionSettings, checkpoint: Path) -> TrainedFusion:
        """Train, or go on from `checkpoint` if it is of the same data and settings.

        With no validation rows every epoch runs, the last is kept, and the residual is not.
        """
        rows, held_out = self._rows, self._held_out
        config = self._config(settings.top_k, settings.channel_budget)
        confusion = _confusion(rows, config).to(self.device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            net = FusionNet(config).to(self.device)
        optimizer = torch.optim.AdamW(net.parameters(), betas=(0.9, 0.98), fused=True)
        run = Run(net, optimizer, _fingerprint(repr((config, settings, net)), rows, held_out))
        run.resume(checkpoint)

        for epoch in track(range(len(run.curves), settings.epochs), "Training the EAM"):
            if run.curves and epoch - _best_epoch(run.curves) > settings.patience:
                break
            losses = mean_figures(_train_epoch(net, optimizer, rows, confusion, settings, epoch))
            result = validate(net, held_out, confusion, settings)
            net.residual_weight.fill_(result.residual_weight)
            run.curves.append(
                {f"train/{name}": value for name, value in losses.items()}
                | {f"val/{name}": value for name, value in result.figures.items()}
            )
            if _best_epoch(run.curves) == epoch:
                run.best = {name: tensor.clone() for name, tensor in net.state_dict().items()}
            run.save(checkpoint)

        net.load_state_dict(run.best)
        shown = held_out if len(held_out.sound_labels) else rows
        examples = example_maps(net, shown, confusion, settings)
        return TrainedFusion(net.cpu(), run.curves, _best_epoch(run.curves), examples)


def _train_epoch(
    net: FusionNet,
    optimizer: torch.optim.Optimizer,
    rows: Rows,
    confusion: Tensor,
    settings: FusionSettings,
    epoch: int,
) -> Iterator[dict[str, Tensor]]:
    """Yield each step's losses. Chance is seeded by the epoch, so a resumed run draws the same."""
    rng = np.random.default_rng([settings.seed, epoch])
    generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
    observations = rows.observations(rng)[: settings.rows_per_epoch]
    steps = np.array_split(observations, math.ceil(len(observations) / settings.batch_size))
    for step, chosen in enumerate(steps):
        done = (epoch + (step + 0.5) / len(steps)) / settings.epochs
        optimizer.param_groups[0]["lr"] = settings.learning_rate * min(done / _WARM_UP, 1 - done)
        batch = _shifted(rows.batch(chosen), rng)
        losses = run_batch(net, batch, confusion, settings, generator).losses
        optimizer.zero_grad()
        losses["L_total"].backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0, foreach=True)
        optimizer.step()
        yield {name: loss.detach() for name, loss in losses.items()}


def _shifted(batch: Batch, rng: np.random.Generator) -> Batch:
    """Roll the sounds in time, and their maps with them: the encoder is blind to that."""
    columns = int(rng.integers(COLUMNS))
    sketches, saliency = batch.sketches.roll(columns, -1), batch.acoustic_saliency.roll(columns, -1)
    return replace(batch, sketches=sketches, acoustic_saliency=saliency)


def _confusion(rows: Rows, config: FusionConfig) -> Tensor:
    """Species are confusable if either classifier confuses them."""
    sides = (
        (rows.photo_evidence, rows.photo_labels, config.photo),
        (rows.sound_evidence, rows.sound_labels, config.sound),
    )
    return torch.stack(
        [
            confusion_of(evidence.log_ratios, torch.from_numpy(labels), witness.classes)
            for evidence, labels, witness in sides
            if witness
        ]
    ).amax(dim=0)


def _best_epoch(curves: list[dict[str, float]]) -> int:
    """The one with the least validation loss; without validation, the last."""
    return int(np.argmin([figures.get("val/stopping", -n) for n, figures in enumerate(curves)]))


def _fingerprint(description: str, *splits: Rows) -> str:
    digest = hashlib.sha256(description.encode())
    for rows in splits:
        tensors = (rows.photo_evidence.log_ratios, rows.sound_evidence.log_ratios, *rows.sounds)
        arrays = (rows.photo_labels, rows.sound_labels, rows.partners, *rows.tokens)
        for array in (*arrays, *(tensor.numpy() for tensor in tensors)):
            digest.update(array.tobytes())
    return digest.hexdigest()
