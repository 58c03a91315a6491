"""What the packaged model sees in a study's photos, kept for as long as it looks the same way.

A new classifier then scores the test photos without running a backbone on them again.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from hexalens.data.media import require_unchanged
from hexalens.data.photos import read_photo
from hexalens.data.prefetch import prefetch
from hexalens.model.photo import SVM_FILE
from hexalens.model.predictor import Model
from hexalens.store import Record, Shelf


def sights_of(
    model: Model, paths: Sequence[str], digests: Sequence[str], explainable: bool
) -> Iterator[Record]:
    def read(file: tuple[Path, str]) -> Image.Image:
        photo = read_photo(file[0])
        require_unchanged(*file)
        return photo

    def compute(missing: list[tuple[Path, str]]) -> Iterator[list[Record]]:
        for photos in prefetch(read, missing, model.photo.batch_size):
            yield model.photo.look(photos, explainable)

    weights = [
        d for f, d in model.manifest.files.items() if f.startswith("photo/") and f != SVM_FILE
    ]
    title = "Photos to explain" if explainable else "Photos to score"
    shelf = Shelf(title, "model.photo", model.photo.looking.model_dump(), weights, explainable)
    shelf.fill({d: (Path(p), d) for p, d in zip(paths, digests, strict=True)}, compute)
    return shelf.read(digests)
