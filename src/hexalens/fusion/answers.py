"""What the trained net is used for: a pair's answer, and maps without a backward pass."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.fusion.adapters import sound_inputs
from hexalens.fusion.floor import photo_share, trust, weighed
from hexalens.fusion.net import FusionNet
from hexalens.fusion.residual import corrected
from hexalens.sound.classifier import Hearing, SoundClassifier
from hexalens.sound.maps import recording_map
from hexalens.sound.windows import Excerpt, Windows, loudest_first, spectrograms, unpack


@dataclass(frozen=True)
class Sighting:
    """What the photo model makes of one photo."""

    logits: NDArray[Any]
    """Calibrated, for the classes that have photos, in rising order."""
    familiarity: float
    tokens: NDArray[Any]
    """(channel, 8, 8)"""


@dataclass(frozen=True)
class Verdict:
    probabilities: NDArray[np.float32]
    """Over all the study's classes."""
    photo_share: float
    """The photo's part of the evidence for the best class; the rest is the sound's."""
    photo_class: int
    """The answer from the photo alone."""
    sound_class: int

    @property
    def disagree(self) -> bool:
        return self.photo_class != self.sound_class


@torch.no_grad()
def fuse(
    net: FusionNet, classifier: SoundClassifier, seen: Sighting, heard: Hearing, windows: Windows
) -> Verdict:
    """The answer for a photo and a recording of one insect."""
    config = net.config
    if config.photo is None:
        raise ValueError("this net was trained without photos")
    photo, sound = (
        witness.evidence(
            torch.tensor(one.logits)[None], torch.tensor([one.familiarity]), config.classes
        )
        for witness, one in ((config.photo, seen), (config.sound, heard))
    )
    log_ratios = weighed(photo, sound)
    logits = log_ratios.sum(dim=0)
    if net.residual_weight:
        loudest = loudest_first(unpack(windows))[:1]
        grids = net.photo.adapter(torch.tensor(seen.tokens)[None].to(net.residual_weight))
        joint, _ = net.attention(grids, _sound_grids(net, classifier, loudest))
        residual = (net.residual_weight * net.residual(joint)).cpu()
        logits = corrected(logits, trust(photo, sound)[:, None] * residual, net.paired.cpu())
    return Verdict(
        probabilities=logits[0].softmax(dim=0).numpy(),
        photo_share=float(photo_share(log_ratios, logits.argmax(dim=1))),
        photo_class=config.photo.classes[seen.logits.argmax()],
        sound_class=config.sound.classes[heard.logits.argmax()],
    )


@torch.no_grad()
def decoded_sound_map(
    net: FusionNet, classifier: SoundClassifier, source: Excerpt, study_class: int
) -> NDArray[np.float32]:
    """The sound decoder's reproduction of `exact_sound_map`."""
    grids = _sound_grids(net, classifier, unpack(source.windows))
    labels = torch.full((len(grids),), study_class, device=grids.device)
    return recording_map(net.sound.decode(grids, labels).relu(), source)


def _sound_grids(net: FusionNet, classifier: SoundClassifier, power: Tensor) -> Tensor:
    inputs = sound_inputs(classifier, spectrograms(power).to(classifier.centre.device))
    return net.sound.adapter(*(values.to(net.residual_weight.device) for values in inputs))
