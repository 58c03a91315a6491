"""Answers as REST and MLflow send them."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict

from hexalens.errors import InputError
from hexalens.evaluate.inline import as_base64
from hexalens.evaluate.pictures import evidence_pictures
from hexalens.model.predictor import Model
from hexalens.model.query import Query


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    label: str = ""
    """The most probable class, also when `known` is false."""
    confidence: float = 0
    """Its calibrated probability."""
    known: bool = False
    """False when the input is unlike the training data, and the answer is not to be trusted."""
    candidates: tuple[str, ...] = ()
    """The classes that cannot be ruled out, most probable first."""
    coverage: float | None = None
    """The share of inputs whose candidates hold their class; null if too few files could tell."""
    photo_label: str = ""
    """The answer from the photo alone."""
    sound_label: str = ""
    photo_share: float = 0
    """The photo's part of the evidence."""
    disagree: bool = False
    warning: str = ""
    error: str = ""
    """Why there is no answer."""
    photo_heatmap: str = ""
    """A JPEG in base64, if heatmaps were asked for."""
    sound_heatmap: str = ""


def replies(model: Model, queries: Sequence[Query | InputError], heatmaps: bool) -> Iterator[Reply]:
    for query, answer in zip(queries, model.predict_many(queries, maps=heatmaps), strict=True):
        if isinstance(answer, InputError):
            yield Reply(error=answer.reason)
            continue
        assert isinstance(query, Query)
        fields = {name: getattr(answer, name, None) for name in Reply.model_fields}
        for kind, picture in evidence_pictures(model, query, answer).items():
            fields[f"{kind}_heatmap"] = as_base64(picture)
        yield Reply.model_validate({k: v for k, v in fields.items() if v is not None})
