"""The packaged model's answers for a study's own files.

What it sees and hears in them is stored for as long as it looks and listens the same way, so a
new classifier is scored without running a backbone again.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hexalens.data.pairs import real_pairs
from hexalens.data.prefetch import batched, prefetch
from hexalens.data.shots import Shot
from hexalens.fingerprints import fingerprint
from hexalens.fusion.pairs import MISSING, pair_up
from hexalens.model.answer import Answer
from hexalens.model.manifest import SVM_FILE
from hexalens.model.predictor import Model, Observation
from hexalens.model.query import Query
from hexalens.sound.extraction import to_excerpt
from hexalens.sound.windows import Excerpt
from hexalens.stages.excerpts import excerpt_shelf
from hexalens.store import Record, Shelf


class Case(NamedTuple):
    """The manifest rows of a photo, a recording, or one of each."""

    photo: Any = None
    sound: Any = None

    @property
    def rows(self) -> list[Any]:
        return [row for row in self if row]

    @property
    def label(self) -> str:
        return self.rows[0].label

    def query(self) -> Query:
        span = (self.sound.start, self.sound.end) if self.sound and self.sound.end > 0 else None
        photo, sound = (row and Path(row.path) for row in self)
        return Query(photo, sound, span, self.photo and (Shot.of(self.photo).box or None))


def cases_by_input(rows: pd.DataFrame, seed: int) -> dict[str, list[Case]]:
    """`photo`, `sound` and `both`, as far as there are any.

    Files that no table pairs are paired within their species, each one at least once.
    """
    photos, sounds = (rows[rows["modality"] == modality] for modality in ("photo", "sound"))
    partners = np.full(len(sounds), MISSING)
    for photo, sound in real_pairs(photos, sounds):
        partners[sound] = photo
    labels = (side["label"].to_numpy(str) for side in (photos, sounds))
    pairs = pair_up(next(labels), next(labels), partners, np.random.default_rng(seed))
    seen, heard = list(photos.itertuples()), list(sounds.itertuples())
    cases = {
        "photo": [Case(photo=row) for row in seen],
        "sound": [Case(sound=row) for row in heard],
        "both": [Case(seen[p], heard[s]) for p, s in pairs if MISSING not in (p, s)],
    }
    return {kind: found for kind, found in cases.items() if found}


def answer_cases(
    model: Model,
    cases: Sequence[Case],
    *,
    maps: bool,
    exact: bool = False,
    seen: Mapping[str, Record] | None = None,
) -> Iterator[tuple[Observation, Answer]]:
    """`seen` has the sight of each photo by its id, where the caller has those already."""
    photos, sounds = [c.photo for c in cases if c.photo], [c.sound for c in cases if c.sound]
    if seen:
        sights: Iterator[Record] = (seen[row.id] for row in photos)
    else:
        sights = sights_of(model, [Shot.of(row) for row in photos], explainable=maps)
    excerpts = excerpts_of(model, sounds)
    observations = (
        Observation(c.photo and next(sights), c.sound and next(excerpts)) for c in cases
    )
    for batch in batched(observations, 32):
        yield from zip(batch, model.answer(batch, maps=maps, exact=exact), strict=True)


def sights_of(
    model: Model, shots: Sequence[Shot], explainable: bool, title: str = ""
) -> Iterator[Record]:
    def compute(missing: list[Shot]) -> Iterator[list[Record]]:
        for photos in prefetch(lambda shot: shot.read(), missing, model.batch_size):
            yield model.photo.look(photos, explainable)

    title = title or ("Photos to explain" if explainable else "Photos to score")
    code = [fingerprint(module) for module in ("data.shots", "model.exported")]
    shelf = Shelf(title, "model.seeing", code, way_of_seeing(model), explainable)
    shelf.fill({shot.key: shot for shot in shots}, compute)
    yield from shelf.read(shot.key for shot in shots)


def way_of_seeing(model: Model) -> object:
    """Equal for models that get the same sights from the same photos."""
    files, photo = model.manifest.files, model.manifest.photo
    weights = [files[name] for name in files if name.startswith("photo/") and name != SVM_FILE]
    return photo and (photo.looking.model_dump(), weights)


def excerpts_of(model: Model, rows: list[Any]) -> Iterator[Excerpt]:
    shelf = excerpt_shelf(rows, model.sound.front_end)
    yield from map(to_excerpt, shelf.read(row.id for row in rows))
