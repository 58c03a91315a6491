"""Time-frequency maps of the evidence for a class."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hexalens.sound.classifier import Hearing, SoundClassifier
from hexalens.sound.front_end import BANDS, COLUMNS
from hexalens.sound.integrated_gradients import integrated_gradients
from hexalens.sound.windows import Excerpt, to_timeline

_NEIGHBOURHOOD = 5
"""The standard deviation, in bands, of the Gaussian that says which are around a cell."""


def exact_sound_map(
    classifier: SoundClassifier, source: Excerpt, heard: Hearing, study_class: int
) -> NDArray[np.float32]:
    """The recording's map by Integrated Gradients; see `recording_map`."""
    output = classifier.output_of(study_class)
    maps = window_maps(classifier, heard.spectrograms, torch.full((len(heard.say),), output))
    return recording_map(maps, heard.support[:, output], source)


def window_maps(classifier: SoundClassifier, inputs: Tensor, outputs: Tensor) -> Tensor:
    """H_a of Algorithm 1, (window, band, column) in [0, 1]: the evidence for each output.

    Within a band the attributions' sign follows the phase of the pulses, since a gap is as much
    a part of a rhythm as a pulse. So a cell shows its attribution's size, times the share by
    which the bands around it speak for the class on balance. Another species' song stays dark.
    """
    attributions = integrated_gradients(classifier, inputs, outputs)
    sizes = attributions.abs()
    bands = torch.arange(BANDS).to(sizes)
    around = (-0.5 * ((bands[:, None] - bands) / _NEIGHBOURHOOD) ** 2).clamp_min(-30).exp()
    balance = (attributions.sum(dim=2) @ around) / (sizes.sum(dim=2) @ around).clamp_min(1e-20)
    shrunk = functional.interpolate(sizes[None], (BANDS, COLUMNS), mode="bilinear", antialias=True)
    return _to_peak(shrunk[0] * balance.relu()[..., None])


def recording_map(maps: Tensor, support: Tensor, source: Excerpt) -> NDArray[np.float32]:
    """Join windows' maps, each as strong as its support for the class.

    The result is (band, column) in [0, 1]. Its rows are `FrontEnd.band_centres`, lowest first,
    and its columns divide the whole recording evenly.
    """
    strength = support / support.max().clamp_min(1e-30)
    return _to_peak(to_timeline(maps * strength[:, None, None], source)).cpu().numpy()


def _to_peak(maps: Tensor) -> Tensor:
    return maps / maps.amax(dim=(-2, -1), keepdim=True).clamp_min(1e-20)
