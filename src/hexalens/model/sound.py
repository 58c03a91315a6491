"""The sound half of a saved model, with the net that fuses it with photos."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file

from hexalens.data.recordings import Recording
from hexalens.fusion.answers import decoded_sound_map
from hexalens.fusion.net import FusionConfig, FusionNet
from hexalens.model.manifest import FUSION_FILE, SOUND_FILE, SoundPart
from hexalens.sound.classifier import Hearing, SoundClassifier
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.maps import exact_sound_map
from hexalens.sound.windows import Excerpt, excerpt


class SoundModel:
    def __init__(self, folder: Path, part: SoundPart, device: torch.device) -> None:
        self.head = part.head
        self.pair_candidate_floor = part.pair_candidate_floor
        self.front_end = FrontEnd(**part.front_end)
        self.classifier = SoundClassifier(self.front_end, load_file(folder / SOUND_FILE)).to(device)
        self.net = FusionNet(FusionConfig.from_json(part.fusion))
        self.net.load_state_dict(load_file(folder / FUSION_FILE))
        self.net.to(device).eval()

    def listen(self, recording: Recording) -> Excerpt:
        return excerpt(self.front_end, recording)

    def judge(self, source: Excerpt) -> Hearing:
        return self.classifier.hear(source.windows)

    def evidence(
        self, source: Excerpt, heard: Hearing, study_class: int, exact: bool
    ) -> NDArray[np.float32]:
        """Integrated Gradients if `exact`, else the decoder's reproduction of that map."""
        if exact:
            return exact_sound_map(self.classifier, source, heard, study_class)
        return decoded_sound_map(self.net, source, heard, study_class)
