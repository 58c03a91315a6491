"""One HTML page that needs no other file and no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from hexalens.evaluate.gallery import Exhibit
from hexalens.evaluate.metrics import Scores
from hexalens.evaluate.pictures import as_base64
from hexalens.evaluate.reliability import reliability_plot
from hexalens.model.manifest import Manifest


def render_report(
    model: Manifest,
    metrics: Mapping[str, Any],
    scores: Mapping[str, Scores],
    gallery: Mapping[str, Sequence[Exhibit]],
    skipped: Sequence[Sequence[str]],
) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["inline"] = _inline
    pages.filters["reliability"] = reliability_plot
    pages.filters["share"] = "{:.3f}".format
    return pages.get_template("report.html").render(
        model=model, metrics=metrics, scores=scores, gallery=gallery, skipped=skipped
    )


def _inline(picture: Image.Image) -> str:
    return f"data:image/jpeg;base64,{as_base64(picture)}"
