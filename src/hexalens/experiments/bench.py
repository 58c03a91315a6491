"""What an experiment works with."""

from dataclasses import dataclass

import pandas as pd

from hexalens.data.shots import Shot
from hexalens.evaluate.localisation import Truth
from hexalens.model.predictor import Model
from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.boxed import boxed_photos
from hexalens.stages.cases import Case


class UnsuitedError(Exception):
    """The study lacks what the experiment needs."""


@dataclass(frozen=True)
class Bench:
    params: Params
    model: Model
    side: str
    """`test` or `val`"""
    most: int
    """The size of the experiment's subsample."""
    seeds: int

    def rows(self, modality: str) -> pd.DataFrame:
        """The side's files, in an order that is as good as random."""
        rows = pd.read_parquet(files.TEST if self.side == "test" else files.ROWS)
        own = (rows["modality"] == modality) & ((rows["split"] == "val") | (self.side == "test"))
        if not own.any():
            raise UnsuitedError(f"there is no {modality} in {self.side}")
        return rows[own].sort_values("id")

    def boxed(self) -> tuple[list[Case], list[Truth]]:
        cases, truths = boxed_photos(self.side, self.most)
        if not cases or not self.model.manifest.photo:
            raise UnsuitedError(f"it needs a model of photos, and boxes for {self.side}")
        return cases, truths

    def photos(self) -> list[Case]:
        """Those with boxes where there are any: they show an insect, and have their maps stored."""
        rows = self.rows("photo").head(self.most)
        return boxed_photos(self.side, self.most)[0] or [Case(row) for row in rows.itertuples()]


def shots_of(cases: list[Case]) -> list[Shot]:
    return [Shot.of(case.photo) for case in cases]
