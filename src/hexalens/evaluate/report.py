"""One HTML page that needs no other file and no network."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from hexalens.evaluate.gallery import Exhibit
from hexalens.evaluate.metrics import Scores
from hexalens.evaluate.pages import render
from hexalens.evaluate.reliability import reliability_plot
from hexalens.model.manifest import Manifest


def render_report(
    model: Manifest,
    metrics: Mapping[str, Any],
    scores: Mapping[str, Scores],
    located: pd.DataFrame | None,
    gallery: Mapping[str, Sequence[Exhibit]],
    audit: str,
    skipped: Sequence[Sequence[str]],
) -> str:
    """`audit` is a section that is HTML already."""
    parts = {"metrics": metrics, "scores": scores, "gallery": gallery, "skipped": skipped}
    plots = {kind: reliability_plot(scored.reliability, kind) for kind, scored in scores.items()}
    return render(
        "report.html", model=model, located=located, audit=Markup(audit), reliability=plots, **parts
    )
