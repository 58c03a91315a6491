"""The one inference path: Python, the command line, MLflow, REST and `evaluate` all answer here.

torch is imported only by a half that needs it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.data.photos import PixelBox
from hexalens.data.prefetch import prefetch
from hexalens.errors import HexalensError, InputError
from hexalens.fusion.sighting import Sighting
from hexalens.model.answer import Answer, decide
from hexalens.model.manifest import ONNX_FILE, Head, model_name, read_manifest
from hexalens.model.query import Query
from hexalens.params import BATCH_SIZES
from hexalens.store import Record

if TYPE_CHECKING:
    from hexalens.model.exported import ExportedPhotoModel
    from hexalens.model.photo import PhotoModel
    from hexalens.model.sound import SoundModel
    from hexalens.sound.classifier import Hearing
    from hexalens.sound.detection import Detection
    from hexalens.sound.windows import Excerpt


class Observation(NamedTuple):
    """What `photo.look` saw and `sound.listen` heard of one insect."""

    sight: Record | None = None
    excerpt: "Excerpt | None" = None


class _Read(NamedTuple):
    photo: Image.Image | None
    excerpt: "Excerpt | None"


class Model:
    """A model folder, loaded. It needs no network. Each half is read when it is first used."""

    def __init__(
        self,
        folder: Path,
        device: str = "auto",
        name: str = "",
        species: str | Path | Iterable[str] | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self.manifest = read_manifest(folder)
        self.classes = self.manifest.classes
        self.name = name or model_name(folder)
        self.checklist = frozenset(self.classes)
        if species is not None:
            from hexalens.model.checklist import on_checklist

            self.checklist = on_checklist(self.classes, species)
        self._device = device
        self._networks = RLock()

    @cached_property
    def photo(self) -> "PhotoModel | ExportedPhotoModel":
        assert self.manifest.photo
        if self.manifest.photo.runtime != "torch":
            from hexalens.model.exported import ExportedPhotoModel

            return ExportedPhotoModel(self._unchanged_folder() / ONNX_FILE, self.manifest.photo)
        from hexalens.model.photo import PhotoModel

        return PhotoModel(self._unchanged_folder, self.manifest.photo, self._device)

    @cached_property
    def sound(self) -> "SoundModel":
        from hexalens.model.sound import SoundModel

        assert self.manifest.sound
        return SoundModel(self._unchanged_folder(), self.manifest.sound, self._device)

    @cached_property
    def batch_size(self) -> int:
        if not self.manifest.photo or self.manifest.photo.runtime != "torch":
            return BATCH_SIZES["cpu"]
        from hexalens.device import batch_size, pick_device

        return batch_size(pick_device(self._device))

    def warm_up(self) -> None:
        """Read both halves now, so that a server outlasts the next run's changes to the folder."""
        if self.manifest.photo:
            self.photo.look([Image.new("RGB", (1, 1))], explainable=False)
        if self.manifest.sound:
            _ = self.sound

    def predict(
        self,
        photo: str | Path | None = None,
        sound: str | Path | None = None,
        *,
        box: PixelBox | None = None,
        span: tuple[float, float] | None = None,
        exact: bool = False,
    ) -> Answer:
        """Name the species and show the evidence. Raises `InputError` for an unusable file.

        `box` is xmin, ymin, xmax and ymax in pixels, and `span` a start and an end in seconds.
        `exact` gives the sound's map by Integrated Gradients instead of the faster decoder.
        """
        if photo is None and sound is None:
            raise HexalensError("give a photo, a sound or both")
        query = Query(Path(photo) if photo else None, Path(sound) if sound else None, span, box)
        [answer] = self._answer_read([self._read(query)], maps=True, exact=exact)
        if isinstance(answer, InputError):
            raise answer
        return answer

    def predict_many(
        self, queries: Iterable[Query | InputError], *, maps: bool = True, exact: bool = False
    ) -> Iterator[Answer | InputError]:
        """For each query in turn, its answer or why it has none. Memory stays flat."""
        for batch in prefetch(self._read, queries, self.batch_size):
            yield from self._answer_read(batch, maps, exact)

    def detect(
        self, sound: str | Path, *, span: tuple[float, float] | None = None
    ) -> "list[Detection]":
        """When each species sings in a recording of any length, in order of time."""
        query = Query(sound=Path(sound), span=span)
        if refusal := self._refusal(query):
            raise refusal
        return self.sound.detect(query, self.checklist)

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
            if excerpt:
                warning = self.sound.front_end.rate_warning(excerpt.rate)
                answer = replace(answer, sound_seconds=excerpt.seconds, warning=warning)
            if maps and excerpt and heard:
                shown = _shown(self.sound.head, answer.label, answer.sound_label)
                heat = self.sound.evidence(excerpt, heard, self.classes.index(shown), exact)
                hertz = self.sound.front_end.band_centres
                answer = replace(answer, sound_map=heat, sound_hertz=hertz)
            answers.append(answer)
        if not maps or not sights:
            return answers
        labels = [_shown(self.photo.head, a.label, a.photo_label) for a in answers if a.photo_label]
        evidence = iter(self.photo.evidence(sights, labels))
        return [replace(a, photo_map=next(evidence)) if a.photo_label else a for a in answers]

    def _answer_read(
        self, batch: list[_Read | InputError], maps: bool, exact: bool
    ) -> Iterator[Answer | InputError]:
        usable = [item for item in batch if isinstance(item, _Read)]
        photos = [item.photo for item in usable if item.photo]
        with self._networks:  # They use every core, and some CAMs keep state while they run.
            sights = iter(self.photo.look(photos, explainable=maps) if photos else [])
            observed = [Observation(next(sights) if r.photo else None, r.excerpt) for r in usable]
            answers = iter(self.answer(observed, maps=maps, exact=exact))
        for item in batch:
            yield item if isinstance(item, InputError) else _to_scale(next(answers), item.photo)

    def _unchanged_folder(self) -> Path:
        if read_manifest(self.folder) != self.manifest:
            raise HexalensError(f"{self.folder} now holds another model; load it again")
        return self.folder

    def _refusal(self, query: Query) -> InputError | None:
        classes: set[str] = set()
        for file, part, kind in (
            (query.photo, self.manifest.photo, "photos"),
            (query.sound, self.manifest.sound, "sounds"),
        ):
            if file and not part:
                return InputError(file, f"this model was not trained on {kind}")
            classes.update(part.head.classes if file and part else ())
        if not (file := query.photo or query.sound):
            return InputError("", "no photo or sound is given")
        if not classes & self.checklist:
            return InputError(file, "no class on the checklist was trained on such files")
        return None

    def _read(self, query: Query | InputError) -> _Read | InputError:
        if isinstance(query, InputError):
            return query
        try:
            return self._refusal(query) or _Read(
                query.picture() if query.photo else None,
                self.sound.listen(query) if query.sound else None,
            )
        except InputError as error:
            return error

    def _weigh(self, seen: Sighting | None, heard: "Hearing | None") -> Answer:
        by_photo = self._alone(self.photo.head, seen) if seen else None
        if heard is None:
            assert by_photo
            return replace(by_photo, photo_label=by_photo.label, photo_share=1.0)
        by_sound = self._alone(self.sound.head, heard)
        if seen is None or by_photo is None:
            return replace(by_sound, sound_label=by_sound.label)

        verdict, part = self.sound.fuse(seen, heard), self.sound.part
        share = verdict.photo_share
        # A pair is known if a modality that is known has a real part in the answer.
        known = by_photo.known * share + by_sound.known * (1 - share) >= 0.25
        return replace(
            decide(
                self.classes,
                verdict.probabilities,
                part.pair_candidate_floor,
                known,
                self.checklist,
            ),
            coverage=part.pair_coverage,
            photo_label=by_photo.label,
            sound_label=by_sound.label,
            photo_share=share,
        )

    def _alone(self, head: Head, judged: "Sighting | Hearing") -> Answer:
        odds = np.exp(judged.logits - judged.logits.max())
        known = bool(judged.familiarity >= head.known_threshold)
        answer = decide(
            head.classes, odds / odds.sum(), head.candidate_floor, known, self.checklist
        )
        return replace(answer, coverage=head.coverage)


def spread_over(heat: NDArray[Any], size: tuple[int, int]) -> NDArray[np.float32]:
    """A map resized to (width, height), with its peak back at 1."""
    image = Image.fromarray(heat.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    spread = np.array(image)
    return spread / max(spread.max(), np.float32(1e-7))


def _to_scale(answer: Answer, photo: Image.Image | None) -> Answer:
    if not photo or answer.photo_map is None:
        return answer
    return replace(answer, photo_map=spread_over(answer.photo_map, photo.size))


def _shown(head: Head, label: str, own_best: str | None) -> str:
    """A map shows the answer's class, or its modality's own best if that lacks the class."""
    return label if label in head.classes else str(own_best)
