"""The sound classifier as it is served. `training.py` fits it."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hexalens.classify.novelty import familiarity
from hexalens.sound.encoder import Encoder
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.windows import Windows, pooling_weights, spectrograms, unpack


@dataclass(frozen=True)
class Hearing:
    """What the classifier makes of one recording."""

    logits: NDArray[np.float32]
    """Calibrated, in the order of `SoundClassifier.classes`."""
    familiarity: float
    """From 0 to 1: how like the training recordings it is."""
    spectrograms: Tensor
    """(window, band, frame). This and the rest are kept for maps and fusion to start from."""
    features: Tensor
    """(window, feature)"""
    say: Tensor
    """(window,) each one's weight in the answer."""
    support: Tensor
    """(window, class) its say, times its own probability of the class."""


def gaussian_kernel(points: Tensor, landmarks: Tensor) -> Tensor:
    """`exp(-|x - y|^2 / 2)`, as (..., landmark)."""
    halves = points.square().sum(dim=-1, keepdim=True) / 2 + landmarks.square().sum(dim=-1) / 2
    # Far from every landmark the exponential would turn denormal, which is slow.
    return (points @ landmarks.T - halves).clamp_min(-60).exp()


def song_familiarity(nearness: Tensor, scores: Tensor) -> Tensor:
    """From 0 to 1, since uncalibrated scores are fitted to sum to 1 on songs and 0 on clutter.

    Nearness alone would call hiss familiar: it is close to every faint recording.
    """
    return nearness.sqrt() * scores.sum(dim=-1).clamp(0, 1)


class SoundClassifier(nn.Module):
    """The encoder and a least-squares SVM with a Gaussian kernel, giving calibrated logits."""

    classes: Tensor
    centre: Tensor
    scale: Tensor
    landmarks: Tensor
    songs: Tensor
    weights: Tensor
    temperature: Tensor

    def __init__(self, front_end: FrontEnd, state: dict[str, Tensor]) -> None:
        """state, as `state_dict()` gives it: classes (class,), the study's number for each output;
        centre and scale (feature,); landmarks (landmark, feature); songs (), how many of those
        are songs, which come before the clutter; weights (landmark, class); temperature ()"""
        super().__init__()
        self.front_end = front_end
        self.encoder = Encoder(front_end.frames)
        for name in ("classes", "centre", "scale", "landmarks", "songs", "weights", "temperature"):
            self.register_buffer(name, state[name].contiguous())

    def forward(self, spectrograms: Tensor) -> Tensor:
        """(window, band, frame) -> (window, class)"""
        return self.head(self.encoder.measure(spectrograms))

    def head(self, measures: Tensor) -> Tensor:
        """Logits from the encoder's measures."""
        scores = gaussian_kernel(self.embed(measures), self.landmarks) @ self.weights
        return scores / self.temperature

    def embed(self, measures: Tensor) -> Tensor:
        """Standardised features, about 1 long."""
        return (self.encoder.compress(measures) - self.centre) / self.scale

    @torch.no_grad()
    def hear(self, windows: Windows) -> Hearing:
        """Pool one recording's windows into its answer."""
        power = unpack(windows).to(self.centre.device)
        inputs = spectrograms(power)
        points, scores, nearness = self.assess(inputs)
        say = pooling_weights(power)
        familiar = song_familiarity(say @ nearness, say @ scores)
        logits = (say @ scores / self.temperature).cpu().numpy()
        support = say[:, None] * (scores / self.temperature).softmax(dim=1)
        return Hearing(logits, float(familiar), inputs, points, say, support)

    def assess(self, spectrograms: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each window's features, uncalibrated scores, and nearness to the training songs."""
        points = self.embed(self.encoder.measure(spectrograms))
        similarities = gaussian_kernel(points, self.landmarks)
        return points, similarities @ self.weights, familiarity(similarities[:, : int(self.songs)])

    def output_of(self, study_class: int) -> int:
        """Which output stands for a class of the study."""
        return self.classes.tolist().index(study_class)
