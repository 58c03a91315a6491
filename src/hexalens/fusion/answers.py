"""What the trained net is used for: a pair's answer, and maps without a backward pass."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.fusion.adapters import sketch
from hexalens.fusion.floor import Evidence, photo_share, trust, weighed
from hexalens.fusion.net import FusionNet
from hexalens.fusion.residual import corrected
from hexalens.fusion.sighting import Sighting
from hexalens.sound.classifier import Hearing
from hexalens.sound.maps import recording_map
from hexalens.sound.windows import Excerpt


@dataclass(frozen=True)
class Verdict:
    probabilities: NDArray[np.float32]
    """Over all the study's classes."""
    photo_share: float
    """The photo's part of the evidence for the best class; the rest is the sound's."""


@torch.no_grad()
def fuse(net: FusionNet, seen: Sighting, heard: Hearing) -> Verdict:
    """The answer for a photo and a recording of one insect."""
    photo, sound = testimony(net, seen, heard)
    log_ratios = weighed(photo, sound)
    logits = log_ratios.sum(dim=0)
    if net.residual_weight:
        joint, _ = net.attention(*pair_grids(net, seen, heard))
        residual = (net.residual_weight * net.residual(joint)).cpu()
        logits = corrected(logits, trust(photo, sound)[:, None] * residual, net.paired.cpu())
    return Verdict(
        probabilities=logits[0].softmax(dim=0).numpy(),
        photo_share=float(photo_share(log_ratios, logits.argmax(dim=1))),
    )


def testimony(net: FusionNet, seen: Sighting, heard: Hearing) -> list[Evidence]:
    """What the photo says, and what the sound says, over all the study's classes."""
    config = net.config
    if config.photo is None:
        raise ValueError("this net was trained without photos")
    return [
        witness.evidence(
            torch.tensor(one.logits)[None], torch.tensor([one.familiarity]), config.classes
        )
        for witness, one in ((config.photo, seen), (config.sound, heard))
    ]


def pair_grids(net: FusionNet, seen: Sighting, heard: Hearing) -> tuple[Tensor, Tensor]:
    """A of the photo, and T of the recording's loudest window."""
    loudest = heard.say.argmax(dim=0, keepdim=True)
    photo = net.photo.adapter(torch.tensor(seen.tokens)[None].to(net.residual_weight))
    return photo, net.sound.adapter(sketch(heard.spectrograms[loudest]), heard.features[loudest])


@torch.no_grad()
def decoded_sound_map(
    net: FusionNet, source: Excerpt, heard: Hearing, study_class: int
) -> NDArray[np.float32]:
    """The sound decoder's reproduction of `exact_sound_map`."""
    grids = net.sound.adapter(sketch(heard.spectrograms), heard.features)
    labels = torch.full((len(grids),), study_class, device=grids.device)
    support = heard.support[:, net.config.sound.classes.index(study_class)]
    return recording_map(net.sound.decode(grids, labels).relu(), support, source)
