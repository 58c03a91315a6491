"""The packaged model on the test files: metrics, plots, heatmaps and the report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hexalens.data.boxes import CORNERS
from hexalens.data.photos import read_photo
from hexalens.data.prefetch import batched
from hexalens.data.spreadsheets import write_csv
from hexalens.evaluate.gallery import Exhibit, choose, photo_panels
from hexalens.evaluate.localisation import score_maps
from hexalens.evaluate.metrics import Scores, score
from hexalens.evaluate.pictures import side_by_side
from hexalens.evaluate.report import render_report
from hexalens.model.answer import Answer
from hexalens.model.predictor import Model, spread_over
from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import files
from hexalens.stages.sights import sights_of
from hexalens.store import Record


def run(params: Params) -> None:
    model = Model(files.MODEL, params.device)
    test = pd.read_parquet(files.TEST)
    synthetic = model.manifest.synthetic or bool(test["synthetic"].any())
    metrics: dict[str, Any] = {"synthetic": synthetic}
    scores, gallery, predictions = {}, {}, []

    for kind, rows in test.groupby("modality"):
        labels = rows["label"].tolist()
        answers = [answer for _, answer in _answers(model, rows, maps=False)]
        scores[kind] = score(labels, answers, (~rows["copy_in_train"]).tolist())
        metrics[kind] = scores[kind].summary | {"split": rows["split"].iloc[0]}
        gallery[kind] = _exhibits(
            model, rows.iloc[choose(labels, answers, params.evaluate.gallery)]
        )
        predictions += [
            [kind, path, "", label, answer.label, round(answer.confidence, 4), answer.known]
            for path, label, answer in zip(rows["path"], labels, answers, strict=True)
        ]
        say(_headline(kind, metrics[kind]) + (" (synthetic data)" if synthetic else ""))
    if located := _score_heatmaps(model, params.evaluate.boxed):
        metrics["photo_map"] = located

    files.write_json(files.METRICS, metrics)
    header = ["input", "photo", "sound", "actual", "predicted", "confidence", "known"]
    write_csv(files.PREDICTIONS, header, predictions)
    _write_plots(scores, synthetic)
    _write_heatmaps(gallery, synthetic)
    skipped = pd.read_csv(files.SKIPPED, dtype=str, na_filter=False).to_numpy().tolist()
    page = render_report(model.manifest, metrics, scores, gallery, skipped)
    files.REPORT.write_text(page, encoding="utf-8")


def _answers(model: Model, rows: pd.DataFrame, maps: bool) -> Iterator[tuple[Record, Answer]]:
    sights = sights_of(model, rows["path"].tolist(), rows["digest"].tolist(), explainable=maps)
    for batch in batched(sights, 32):
        yield from zip(batch, model.answer(batch, maps), strict=True)


def _exhibits(model: Model, rows: pd.DataFrame) -> list[Exhibit]:
    exhibits = []
    for row, (sight, answer) in zip(rows.itertuples(), _answers(model, rows, True), strict=True):
        panels = photo_panels(read_photo(Path(row.path)), sight, answer, model.photo.looking)
        exhibits.append(Exhibit(row.path, row.label, answer, panels))
    return exhibits


def _score_heatmaps(model: Model, most: int) -> dict[str, float] | None:
    boxes = pd.read_parquet(files.BOXES)
    photos = boxes.drop_duplicates("digest").sort_values("digest").head(most)
    if photos.empty or not model.manifest.photo:
        return None
    maps, truths = [], []
    for row, (_, answer) in zip(photos.itertuples(), _answers(model, photos, True), strict=True):
        assert answer.photo_map is not None
        maps.append(spread_over(answer.photo_map, (224, 224)))
        truths.append(boxes.loc[boxes["digest"] == row.digest, list(CORNERS)].to_numpy().tolist())
    return score_maps(maps, truths)


def _headline(kind: str, metrics: dict[str, Any]) -> str:
    return (
        "{kind}: {split} accuracy {accuracy:.3f} ({accuracy_low:.3f} to {accuracy_high:.3f}), "
        "macro F1 {macro_f1:.3f}, on {files} files"
    ).format(kind=kind, **metrics)


def _write_plots(scores: dict[str, Scores], synthetic: bool) -> None:
    confusion, f1 = files.fresh(files.PLOTS / "confusion"), files.fresh(files.PLOTS / "f1")
    for kind, scored in scores.items():
        name = f"{kind}{'-synthetic' * synthetic}.json"
        counts = scored.confusion.stack()
        cells = np.repeat(counts.index, counts)
        files.write_json(confusion / name, [{"actual": a, "predicted": p} for a, p in cells])
        by_class = scored.per_class["f1"].round(4).items()
        files.write_json(f1 / name, [{"class": label, "f1": value} for label, value in by_class])


def _write_heatmaps(gallery: dict[str, list[Exhibit]], synthetic: bool) -> None:
    folder = files.fresh(files.HEATMAPS)
    for kind, exhibits in gallery.items():
        for number, exhibit in enumerate(exhibits, start=1):
            verdict = "right" if exhibit.answer.label == exhibit.label else "wrong"
            name = f"{kind}-{number:02}-{verdict}{'-synthetic' * synthetic}.jpg"
            side_by_side(exhibit.panels).save(folder / name, quality=88)
