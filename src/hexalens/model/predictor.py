"""The one inference path: Python, the command line, MLflow and `evaluate` all answer here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.data.photos import read_photo
from hexalens.data.prefetch import prefetch
from hexalens.data.recordings import Recording, read_recording
from hexalens.device import batch_size, pick_device
from hexalens.errors import HexalensError, InputError
from hexalens.fusion.answers import Sighting, fuse
from hexalens.model.answer import Answer, decide
from hexalens.model.manifest import Head, model_name, read_manifest
from hexalens.sound.classifier import Hearing
from hexalens.sound.windows import Excerpt
from hexalens.store import Record

if TYPE_CHECKING:
    from hexalens.model.photo import PhotoModel
    from hexalens.model.sound import SoundModel


@dataclass(frozen=True)
class Query:
    photo: Path | None = None
    sound: Path | None = None
    span: tuple[float, float] | None = None
    """The start and end, in seconds, of the part of `sound` that is meant."""

    def recording(self) -> Recording:
        assert self.sound
        return read_recording(self.sound, *(self.span or ()))


class Observation(NamedTuple):
    """What `photo.look` saw and `sound.listen` heard of one insect."""

    sight: Record | None = None
    excerpt: Excerpt | None = None


class _Read(NamedTuple):
    photo: Image.Image | None
    excerpt: Excerpt | None
    seconds: float | None


class Model:
    """A model folder, loaded. It needs no network. Each half is read when it is first used."""

    def __init__(self, folder: Path, device: str = "auto", name: str = "") -> None:
        self.folder = folder.resolve()
        self.manifest = read_manifest(folder)
        self.classes = self.manifest.classes
        self.name = name or model_name(folder)
        self.device = pick_device(device)

    @cached_property
    def photo(self) -> "PhotoModel":
        from hexalens.model.photo import PhotoModel

        assert self.manifest.photo
        return PhotoModel(self._unchanged_folder(), self.manifest.photo, self.device)

    @cached_property
    def sound(self) -> "SoundModel":
        from hexalens.model.sound import SoundModel

        assert self.manifest.sound
        return SoundModel(self._unchanged_folder(), self.manifest.sound, self.device)

    def predict(
        self,
        photo: str | Path | None = None,
        sound: str | Path | None = None,
        *,
        exact: bool = False,
    ) -> Answer:
        """Name the species and show the evidence. Raises `InputError` for an unusable file.

        `exact` gives the sound's map by Integrated Gradients instead of the faster decoder.
        """
        if photo is None and sound is None:
            raise HexalensError("give a photo, a sound or both")
        query = Query(Path(photo) if photo else None, Path(sound) if sound else None)
        [answer] = self.predict_many([query], exact=exact)
        if isinstance(answer, InputError):
            raise answer
        return answer

    def predict_many(
        self, queries: Iterable[Query], *, maps: bool = True, exact: bool = False
    ) -> Iterator[Answer | InputError]:
        """For each query in turn, its answer or why it has none. Memory stays flat."""
        for batch in prefetch(self._read, queries, batch_size(self.device)):
            usable = [item for item in batch if isinstance(item, _Read)]
            photos = [item.photo for item in usable if item.photo]
            sights = iter(self.photo.look(photos, explainable=maps) if photos else [])
            observed = [Observation(next(sights) if r.photo else None, r.excerpt) for r in usable]
            answers = iter(self.answer(observed, maps=maps, exact=exact))
            for item in batch:
                yield item if isinstance(item, InputError) else _to_scale(next(answers), item)

    def answer(
        self, observations: Sequence[Observation], *, maps: bool, exact: bool = False
    ) -> list[Answer]:
        """A photo's map is on the model's own square grid here."""
        sights = [o.sight for o in observations if o.sight]
        sightings = iter(self.photo.judge(sights) if sights else [])
        answers = []
        for sight, excerpt in observations:
            heard = self.sound.judge(excerpt) if excerpt else None
            answer = self._weigh(next(sightings) if sight else None, heard)
            if maps and excerpt and heard:
                shown = self.classes.index(
                    _shown(self.sound.head, answer.label, answer.sound_label)
                )
                heat = self.sound.evidence(excerpt, heard, shown, exact)
                answer = replace(
                    answer, sound_map=heat, sound_hertz=self.sound.front_end.band_centres
                )
            answers.append(answer)
        if not maps or not sights:
            return answers
        labels = [_shown(self.photo.head, a.label, a.photo_label) for a in answers if a.photo_label]
        evidence = iter(self.photo.evidence(sights, labels))
        return [replace(a, photo_map=next(evidence)) if a.photo_label else a for a in answers]

    def _unchanged_folder(self) -> Path:
        if read_manifest(self.folder) != self.manifest:
            raise InputError(self.folder, "now holds another model; load it again")
        return self.folder

    def _read(self, query: Query) -> _Read | InputError:
        if not query.photo and not query.sound:
            return InputError("", "no photo or sound is given")
        if query.photo and not self.manifest.photo:
            return InputError(query.photo, "this model was not trained on photos")
        if query.sound and not self.manifest.sound:
            return InputError(query.sound, "this model was not trained on sounds")
        try:
            photo = read_photo(query.photo) if query.photo else None
            if not query.sound:
                return _Read(photo, None, None)
            recording = query.recording()
        except InputError as error:
            return error
        return _Read(photo, self.sound.listen(recording), recording.seconds)

    def _weigh(self, seen: Sighting | None, heard: Hearing | None) -> Answer:
        by_photo = _alone(self.photo.head, seen.logits, seen.familiarity) if seen else None
        if heard is None:
            assert by_photo
            return replace(by_photo, photo_label=by_photo.label, photo_share=1.0)
        by_sound = _alone(self.sound.head, heard.logits, heard.familiarity)
        if seen is None or by_photo is None:
            return replace(by_sound, sound_label=by_sound.label)

        verdict = fuse(self.sound.net, seen, heard)
        share = verdict.photo_share
        # A pair is known if a modality that is known has a real part in the answer.
        known = by_photo.known * share + by_sound.known * (1 - share) >= 0.25
        fused = decide(self.classes, verdict.probabilities, self.sound.pair_candidate_floor, known)
        return replace(
            fused, photo_label=by_photo.label, sound_label=by_sound.label, photo_share=share
        )


def spread_over(heat: NDArray[Any], size: tuple[int, int]) -> NDArray[np.float32]:
    """A map resized to (width, height), with its peak back at 1."""
    image = Image.fromarray(heat.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    spread = np.array(image)
    return spread / max(spread.max(), np.float32(1e-7))


def _to_scale(answer: Answer, read: _Read) -> Answer:
    if read.photo and answer.photo_map is not None:
        answer = replace(answer, photo_map=spread_over(answer.photo_map, read.photo.size))
    return replace(answer, sound_seconds=read.seconds)


def _alone(head: Head, logits: NDArray[Any], familiarity: float) -> Answer:
    odds = np.exp(logits - logits.max())
    known = bool(familiarity >= head.known_threshold)
    return decide(head.classes, odds / odds.sum(), head.candidate_floor, known)


def _shown(head: Head, label: str, own_best: str | None) -> str:
    """A map shows the answer's class, or its modality's own best if that lacks the class."""
    return label if label in head.classes else str(own_best)
