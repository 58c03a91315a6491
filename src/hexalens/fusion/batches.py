"""A split's cached arrays, and the batches that training draws from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.fusion.adapters import PHOTO_GRID, sketch
from hexalens.fusion.floor import Evidence, Witness, trust, weighed
from hexalens.fusion.pairs import MISSING, pair_up
from hexalens.progress import track
from hexalens.sound.augment import augment
from hexalens.sound.classifier import SoundClassifier
from hexalens.sound.maps import window_maps
from hexalens.sound.windows import Windows, loudest_first, spectrograms, unpack

_PLAIN_WINDOWS = 2
"""A recording's other windows are much like its loudest, so the net sees them augmented."""


@dataclass(frozen=True)
class Scores:
    """A classifier's view of a split's files: out of fold where they are its training files."""

    labels: NDArray[Any]
    """(file,) the study's class numbers."""
    logits: NDArray[Any]
    """(file, output) calibrated. Outputs are the modality's training classes in rising order."""
    familiarity: NDArray[Any]
    """(file,)"""

    def witness(self) -> Witness:
        return Witness.from_training(torch.tensor(self.labels), torch.tensor(self.familiarity))

    def evidence(self, witness: Witness, classes: int) -> Evidence:
        logits = torch.tensor(self.logits).reshape(len(self.labels), len(witness.classes))
        return witness.evidence(logits, torch.tensor(self.familiarity), classes)


@dataclass(frozen=True)
class Split:
    windows: Sequence[Windows]
    """Of each recording."""
    sounds: Scores
    tokens: NDArray[Any] | None = None
    """(photo, channel, 8, 8); may be float16 and memory-mapped."""
    photos: Scores | None = None
    real_pairs: Sequence[tuple[int, int]] = ()
    """Photo and recording numbers that are of one individual."""


@dataclass(frozen=True)
class Batch:
    """Observations with both modalities come first on each side, in the same order."""

    tokens: Tensor
    photo_labels: Tensor
    sketches: Tensor
    features: Tensor
    acoustic_saliency: Tensor
    sound_labels: Tensor
    floor: Tensor
    """(modality, pair, class) weighed log ratios."""
    trust: Tensor

    @property
    def pairs(self) -> int:
        return len(self.trust)


class Rows:
    """A split made ready for the net, with a row for each photo and each window."""

    def __init__(
        self,
        split: Split,
        classifier: SoundClassifier,
        classes: int,
        sound: Witness,
        photo: Witness | None,
        windows_each: int,
    ) -> None:
        self.device = classifier.centre.device
        self.tokens = np.zeros((0, 1, *PHOTO_GRID)) if split.tokens is None else split.tokens
        photos = split.photos or Scores(np.zeros(0), np.zeros(0), np.zeros(0))
        self.photo_labels = np.asarray(photos.labels, np.int64)
        self.photo_evidence = photos.evidence(photo or sound, classes)

        self.recordings, *self.sounds = _explain_windows(split, classifier, windows_each)
        self.sound_labels = np.asarray(split.sounds.labels, np.int64)[self.recordings.numpy()]
        self.sound_evidence = split.sounds.evidence(sound, classes)[self.recordings]

        partners = np.full(len(split.windows), MISSING)
        for partner, recording in split.real_pairs:
            partners[recording] = partner
        self.partners = partners[self.recordings.numpy()]

    def observations(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """(observation, 2) photo and window numbers, shuffled."""
        return rng.permutation(pair_up(self.photo_labels, self.sound_labels, self.partners, rng))

    def batch(self, observations: NDArray[np.int64]) -> Batch:
        both = (observations != MISSING).all(axis=1)
        ordered = np.concatenate([observations[both], observations[~both]])
        photos, sounds = (side[side != MISSING] for side in ordered.T)
        seen = self.photo_evidence[torch.from_numpy(photos[: both.sum()])]
        heard = self.sound_evidence[torch.from_numpy(sounds[: both.sum()])]
        tensors = (
            torch.from_numpy(self.tokens[photos]).float(),
            torch.from_numpy(self.photo_labels[photos]),
            *(values[torch.from_numpy(sounds)].float() for values in self.sounds),
            torch.from_numpy(self.sound_labels[sounds]),
            weighed(seen, heard),
            trust(seen, heard),
        )
        return Batch(*(tensor.to(self.device) for tensor in tensors))


def _explain_windows(split: Split, classifier: SoundClassifier, windows_each: int) -> list[Tensor]:
    """For each window its recording's number, its sketch, its features and H_a.

    H_a is worked out once, since the classifier that it explains does not change.
    """
    known = np.flatnonzero(np.isin(split.sounds.labels, classifier.classes.tolist()))
    parts = []
    for number in track(known.tolist(), "Explaining sounds"):
        power = loudest_first(unpack(split.windows[number]))[:windows_each]
        power[_PLAIN_WINDOWS:] = augment(power, str(number), copy=1)[_PLAIN_WINDOWS:]
        inputs = spectrograms(power).to(classifier.centre.device)
        outputs = torch.full((len(inputs),), classifier.output_of(split.sounds.labels[number]))
        features = classifier.embed(classifier.encoder.measure(inputs))
        made = (sketch(inputs), features, window_maps(classifier, inputs, outputs))
        parts.append([torch.full((len(inputs),), number), *(v.half().cpu() for v in made)])
    if not parts:
        return [torch.zeros(0, dtype=torch.long)] * 4
    return [torch.cat(values) for values in zip(*parts, strict=True)]
