"""The dual-branch net with its EAM: every weight that fusion learns."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from hexalens.fusion.adapters import CHANNELS, SOUND_GRID, PhotoAdapter, Tok2Grid
from hexalens.fusion.attention import JOINT_FEATURES, SamplingAttention
from hexalens.fusion.eam import ClassMasks, Decoder, Gate
from hexalens.fusion.floor import Witness


@dataclass(frozen=True)
class FusionConfig:
    """All that rebuilds the net beside its weights; `dataclasses.asdict` makes JSON of it."""

    classes: int
    sound: Witness
    photo: Witness | None
    token_channels: int
    top_k: int
    channel_budget: int

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "FusionConfig":
        witnesses: dict[str, Any] = {
            name: values[name]
            and Witness(**values[name] | {"classes": (*values[name]["classes"],)})
            for name in ("sound", "photo")
        }
        return cls(**values | witnesses)


class PhotoBranch(nn.Module):
    def __init__(self, token_channels: int, classes: int) -> None:
        super().__init__()
        self.adapter = PhotoAdapter(token_channels)
        self.head = nn.Linear(CHANNELS, classes)
        self.decoder = Decoder()

    def decode(self, grids: Tensor, labels: Tensor) -> Tensor:
        """The upsampled H_v. The class comes in as the channels that its head counts for it."""
        counted = self.head.weight[labels].detach().relu()
        return self.decoder(grids * (counted / (counted.mean(1, True) + 1e-9))[..., None, None])


class SoundBranch(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.adapter = Tok2Grid()
        self.head = nn.Linear(CHANNELS, classes)
        self.decoder = Decoder()
        self.decoder_gains = nn.Parameter(torch.zeros(classes, CHANNELS, SOUND_GRID[0], 1))

    def decode(self, grids: Tensor, labels: Tensor) -> Tensor:
        """The upsampled H_a. The class comes in as a learnt gain for each channel and pitch."""
        return self.decoder(grids * (1 + self.decoder_gains[labels]))


class FusionNet(nn.Module):
    """In a study without photos it has the sound branch and the class masks only."""

    paired: Tensor
    """(class,) whether a class has both photos and sounds."""
    residual_weight: Tensor

    def __init__(self, config: FusionConfig) -> None:
        super().__init__()
        self.config = config
        self.sound = SoundBranch(config.classes)
        self.projection = nn.Linear(CHANNELS, 128)
        self.masks = ClassMasks(config.classes, config.channel_budget)
        both = set(config.sound.classes) & set(config.photo.classes if config.photo else ())
        paired = torch.tensor([number in both for number in range(config.classes)])
        self.register_buffer("paired", paired, persistent=False)
        self.register_buffer("residual_weight", torch.zeros(()))
        if config.photo:
            self.photo = PhotoBranch(config.token_channels, config.classes)
            self.attention = SamplingAttention(config.top_k)
            self.gate = Gate()
            self.residual = nn.Linear(JOINT_FEATURES, config.classes)
            nn.init.zeros_(self.residual.weight)
            nn.init.zeros_(self.residual.bias)
