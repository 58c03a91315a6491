"""Time-frequency maps of the evidence for a class."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hexalens.sound.classifier import SoundClassifier
from hexalens.sound.front_end import BANDS, COLUMNS
from hexalens.sound.integrated_gradients import integrated_gradients
from hexalens.sound.windows import Excerpt, pooling_weights, spectrograms, to_timeline, unpack


def exact_sound_map(
    classifier: SoundClassifier, source: Excerpt, study_class: int
) -> NDArray[np.float32]:
    """The recording's map by Integrated Gradients; see `recording_map`."""
    inputs = spectrograms(unpack(source.windows)).to(classifier.centre.device)
    outputs = torch.full((len(inputs),), classifier.output_of(study_class))
    return recording_map(window_maps(classifier, inputs, outputs), source)


def window_maps(classifier: SoundClassifier, inputs: Tensor, outputs: Tensor) -> Tensor:
    """H_a of Algorithm 1, (window, band, column) in [0, 1]: how far each cell moves the logit.

    It is the attributions' size. Their sign follows the phase of the pulses, since a gap is as
    much a part of a rhythm as a pulse is.
    """
    sizes = integrated_gradients(classifier, inputs, outputs).abs()[:, None]
    shrunk = functional.interpolate(sizes, (BANDS, COLUMNS), mode="bilinear", antialias=True)
    return _to_peak(shrunk[:, 0])


def recording_map(maps: Tensor, source: Excerpt) -> NDArray[np.float32]:
    """Join windows' maps, each as strong as its say in the answer.

    The result is (band, column) in [0, 1]. Its rows are `FrontEnd.band_centres`, lowest first,
    and its columns divide the whole recording evenly.
    """
    say = pooling_weights(unpack(source.windows))
    return _to_peak(to_timeline(maps.cpu() * say[:, None, None], source)).numpy()


def _to_peak(maps: Tensor) -> Tensor:
    return maps / maps.amax(dim=(-2, -1), keepdim=True).clamp_min(1e-20)
