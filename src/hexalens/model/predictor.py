"""The one inference path: Python, the command line, MLflow and `evaluate` all answer here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.data.photos import read_photo
from hexalens.data.prefetch import prefetch
from hexalens.errors import HexalensError, InputError
from hexalens.model.answer import Answer
from hexalens.model.manifest import Head, read_manifest
from hexalens.store import Record

if TYPE_CHECKING:
    from hexalens.model.photo import PhotoModel


@dataclass(frozen=True)
class Query:
    photo: Path | None = None
    sound: Path | None = None


class Model:
    """A model folder, loaded. It needs no network."""

    def __init__(self, folder: Path, device: str = "auto", name: str = "") -> None:
        self.folder = folder.resolve()
        self.manifest = read_manifest(folder)
        self.classes = self.manifest.classes
        self.name = name or self.folder.name
        self._device = device

    @cached_property
    def photo(self) -> "PhotoModel":
        from hexalens.model.photo import PhotoModel

        assert self.manifest.photo
        return PhotoModel(self.folder, self.manifest.photo, self._device)

    def predict(self, photo: str | Path | None = None, sound: str | Path | None = None) -> Answer:
        """Name the species and show the evidence. Raises `InputError` for an unusable file."""
        if photo is None and sound is None:
            raise HexalensError("give a photo, a sound or both")
        query = Query(*(None if file is None else Path(file) for file in (photo, sound)))
        [answer] = self.predict_many([query])
        if isinstance(answer, InputError):
            raise answer
        return answer

    def predict_many(
        self, queries: Iterable[Query], maps: bool = True
    ) -> Iterator[Answer | InputError]:
        """For each query in turn, its answer or why it has none. Memory stays flat."""
        for batch in prefetch(self._read, queries, self.photo.batch_size):
            photos = [item for item in batch if not isinstance(item, InputError)]
            answers = iter(self._answer_photos(photos, maps) if photos else [])
            for item in batch:
                yield item if isinstance(item, InputError) else next(answers)

    def answer(self, sights: list[Record], maps: bool) -> list[Answer]:
        """From what `photo.look` saw; maps are on the model's own square grid."""
        head = self.photo.part.head
        log_p, familiarity = self.photo.judge(sights)
        answers = [_decide(head, *each) for each in zip(log_p, familiarity, strict=True)]
        if not maps:
            return answers
        evidence = self.photo.evidence(sights, log_p.argmax(axis=1).tolist())
        return [replace(a, photo_map=m) for a, m in zip(answers, evidence, strict=True)]

    def _read(self, query: Query) -> Image.Image | InputError:
        if query.sound:
            return InputError(query.sound, "this model was not trained on sounds")
        if not query.photo:
            return InputError("", "no photo or sound is given")
        try:
            return read_photo(query.photo)
        except InputError as error:
            return error

    def _answer_photos(self, photos: list[Image.Image], maps: bool) -> list[Answer]:
        answers = self.answer(self.photo.look(photos, explainable=maps), maps)
        return [
            a if a.photo_map is None else replace(a, photo_map=spread_over(a.photo_map, photo.size))
            for a, photo in zip(answers, photos, strict=True)
        ]


def spread_over(heat: NDArray[Any], size: tuple[int, int]) -> NDArray[np.float32]:
    """A map resized to (width, height), with its peak back at 1."""
    image = Image.fromarray(heat.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    spread = np.array(image)
    return spread / max(spread.max(), np.float32(1e-7))


def _decide(head: Head, log_p: NDArray[Any], familiarity: float) -> Answer:
    ranked = {head.classes[c]: float(np.exp(log_p[c])) for c in np.argsort(-log_p, kind="stable")}
    label = next(iter(ranked))
    return Answer(
        label=label,
        confidence=ranked[label],
        known=bool(familiarity >= head.known_threshold),
        candidates=tuple(c for c, p in ranked.items() if p >= head.candidate_floor or c == label),
        probabilities=ranked,
    )
