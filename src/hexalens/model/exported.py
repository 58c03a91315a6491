"""The photo half of a saved model, run by ONNX Runtime on the CPU. It needs no torch."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from hexalens.fusion.sighting import Sighting
from hexalens.model.manifest import PhotoPart
from hexalens.photo.pixels import squash
from hexalens.store import Record


class ExportedPhotoModel:
    """As `PhotoModel`, whose own code the graph was traced from."""

    def __init__(self, graph: Path, part: PhotoPart) -> None:
        self.head, self.looking = part.head, part.looking
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():  # As torch heeds it.
            options.intra_op_num_threads = int(threads)
        # Threads that spin between photos would starve those that decode the next ones.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def look(self, photos: list[Image.Image], explainable: bool) -> list[Record]:
        sights = [self._run(squash(photo), shown=-1) for photo in photos]
        judged = ("features", "logits", "familiarity", "tokens")
        return sights if explainable else [{n: s[n] for n in judged if n in s} for s in sights]

    def judge(self, sights: list[Record]) -> list[Sighting]:
        return [
            Sighting(sight["logits"], sight["familiarity"].item(), sight.get("tokens", np.empty(0)))
            for sight in sights
        ]

    def evidence(self, sights: list[Record], labels: list[str]) -> NDArray[np.float32]:
        """Only a class other than the photo's own best takes another pass."""
        classes = map(self.head.classes.index, labels)
        return np.stack(
            [
                (s if s["logits"].argmax() == shown else self._run(s["pixels"], shown))["evidence"]
                for s, shown in zip(sights, classes, strict=True)
            ]
        )

    def _run(self, pixels: NDArray[Any], shown: int) -> Record:
        outputs = self._session.run(None, {"pixels": pixels[None], "shown": np.array([shown])})
        named = zip(self._outputs, outputs, strict=True)
        return {"pixels": pixels, **{name: output[0] for name, output in named}}
