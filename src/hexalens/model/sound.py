"""The sound half of a saved model, with the net that fuses it with photos."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.torch import load_file

from hexalens.device import pick_device
from hexalens.fusion.answers import Verdict, decoded_sound_map, fuse
from hexalens.fusion.net import FusionConfig, FusionNet
from hexalens.fusion.sighting import Sighting
from hexalens.model.manifest import FUSION_FILE, SOUND_FILE, SoundPart
from hexalens.model.query import Query
from hexalens.sound.classifier import Hearing, SoundClassifier
from hexalens.sound.detection import Detection, detect
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.maps import exact_sound_map
from hexalens.sound.windows import Excerpt, excerpt


class SoundModel:
    def __init__(self, folder: Path, part: SoundPart, device_name: str) -> None:
        device = pick_device(device_name)
        self.part, self.head = part, part.head
        self.front_end = FrontEnd(**part.front_end)
        self.classifier = SoundClassifier(self.front_end, load_file(folder / SOUND_FILE)).to(device)
        self.net = FusionNet(FusionConfig.from_json(part.fusion))
        self.net.load_state_dict(load_file(folder / FUSION_FILE))
        self.net.to(device).eval()

    def listen(self, query: Query) -> Excerpt:
        return excerpt(self.front_end, query.blocks(self.front_end.block_seconds))

    def detect(self, query: Query, checklist: Collection[str]) -> list[Detection]:
        blocks = query.blocks(self.front_end.block_seconds)
        head = self.head
        found = detect(self.classifier, head.classes, head.known_threshold, blocks, query.start)
        return [d for d in found if d.label in checklist and d.label != self.part.background]

    def fuse(self, seen: Sighting, heard: Hearing) -> Verdict:
        return fuse(self.net, seen, heard)

    def judge(self, source: Excerpt) -> Hearing:
        return self.classifier.hear(source.windows)

    def evidence(
        self, source: Excerpt, heard: Hearing, study_class: int, exact: bool
    ) -> NDArray[np.float32]:
        """Integrated Gradients if `exact`, else the decoder's reproduction of that map."""
        if exact:
            return exact_sound_map(self.classifier, source, heard, study_class)
        return decoded_sound_map(self.net, source, heard, study_class)
