"""The packaged model on the test files: metrics, plots, heatmaps and the report."""

import math
from typing import Any

import numpy as np
import pandas as pd

from hexalens.data.spreadsheets import write_csv
from hexalens.evaluate.costs import measure_costs
from hexalens.evaluate.gallery import Exhibit, choose, photo_panels
from hexalens.evaluate.intervals import estimate
from hexalens.evaluate.localisation import localisation
from hexalens.evaluate.metrics import Scores, score
from hexalens.evaluate.pictures import side_by_side, sound_picture
from hexalens.evaluate.report import render_report
from hexalens.model.answer import Answer
from hexalens.model.predictor import Model
from hexalens.params import Params
from hexalens.progress import say, track
from hexalens.stages import files
from hexalens.stages.boxed import boxed_photos, photo_maps
from hexalens.stages.cases import Case, answer_cases, cases_by_input

_COLUMNS = ("input", "photo", "sound", "actual", "predicted", "confidence", "known", "id")


def run(params: Params) -> None:
    model = Model(files.MODEL, params.device)
    test = pd.read_parquet(files.TEST)
    synthetic = model.manifest.synthetic or bool(test["synthetic"].any())
    inputs = cases_by_input(test, params.seed)
    metrics: dict[str, Any] = {"synthetic": synthetic}
    scores, gallery, predictions = {}, {}, []

    for kind, cases in inputs.items():
        labels = [case.label for case in cases]
        answers = [answer for _, answer in answer_cases(model, cases, maps=False)]
        unseen = [not any(row.tied_to_train for row in case.rows) for case in cases]
        scores[kind] = score(labels, answers, unseen)
        metrics[kind] = scores[kind].summary | {"split": max(r.split for r in cases[0].rows)}
        if kind == "both":
            metrics[kind]["real_pairs"] = sum(c.photo.pair == c.sound.pair != "" for c in cases)
        say(_headline(kind, metrics[kind]) + " (synthetic data)" * synthetic)

        shown = choose(labels, answers, math.ceil(params.evaluate.gallery / len(inputs)))
        gallery[kind] = _exhibits(model, [cases[row] for row in shown])
        predictions += [_prediction(kind, *each) for each in zip(cases, answers, strict=True)]
    if (located := _locate(model, params.evaluate.maps)) is not None:
        metrics["photo_map"] = _map_metrics(located)
    metrics |= _score_sound_maps(model, inputs.get("sound", [])[: params.evaluate.maps])

    files.write_json(files.METRICS, metrics)
    write_csv(files.PREDICTIONS, _COLUMNS, predictions)
    _write_plots(scores, synthetic)
    _write_heatmaps(gallery, synthetic)
    skipped = pd.read_csv(files.SKIPPED, dtype=str, na_filter=False).to_numpy().tolist()
    audit = files.DRAFT_AUDIT.read_text(encoding="utf-8")
    page = render_report(model.manifest, metrics, scores, located, gallery, audit, skipped)
    files.DRAFT_REPORT.write_text(page, encoding="utf-8")
    queries = {kind: [case.query() for case in cases[:8]] for kind, cases in inputs.items()}
    files.write_json(files.COSTS, measure_costs(model, queries))


def _prediction(kind: str, case: Case, answer: Answer) -> list[object]:
    paths = [row and row.path for row in case]
    said = answer.label, round(answer.confidence, 4), answer.known
    return [kind, *paths, case.label, *said, " ".join(row.id for row in case.rows)]


def _exhibits(model: Model, cases: list[Case]) -> list[Exhibit]:
    exhibits = []
    answered = list(answer_cases(model, cases, maps=True))
    for case, ((sight, _), answer) in zip(track(cases, "Drawing"), answered, strict=True):
        panels = {}
        if sight:
            panels = photo_panels(case.query().picture(), sight, answer, model.photo.looking)
        if case.sound:
            panels = {name: panels[name] for name in ("photo", "evidence") if panels}
            panels["sound"] = sound_picture(model, case.query(), answer)
        exhibits.append(
            Exhibit(" + ".join(row.path for row in case.rows), case.label, answer, panels)
        )
    return exhibits


def _locate(model: Model, most: int) -> pd.DataFrame | None:
    cases, truths = boxed_photos("test", most)
    if not cases or not model.manifest.photo:
        return None
    return estimate({name: localisation(m, truths) for name, m in photo_maps(model, cases).items()})


def _map_metrics(located: pd.DataFrame) -> dict[str, float]:
    prefixes = {"evidence": "", "centre blob": "centre_blob_", "random": "random_"}
    rows = located[located["variant"].isin(prefixes)]
    scores = {prefixes[row.variant] + row.measure: row.value for row in rows.itertuples()}
    return {"files": int(rows["items"].max()), **scores}


def _score_sound_maps(model: Model, cases: list[Case]) -> dict[str, Any]:
    """How closely the decoder follows Integrated Gradients, over the windows that were heard."""
    if not cases:
        return {}
    correlations = []
    both_ways = (answer_cases(model, cases, maps=True, exact=exact) for exact in (False, True))
    for (_, decoded), (_, exact) in zip(*both_ways, strict=True):
        maps = np.stack([np.asarray(answer.sound_map) for answer in (decoded, exact)])
        heard = maps[:, :, maps.any(axis=(0, 1))].reshape(2, -1)
        correlations.append(np.corrcoef(heard)[0, 1] if heard.any(axis=1).all() else 0)
    return {
        "sound_map": {"files": len(cases), "correlation": round(float(np.mean(correlations)), 4)}
    }


def _headline(kind: str, metrics: dict[str, Any]) -> str:
    return (
        "{kind}: {split} accuracy {accuracy:.3f} ({accuracy_low:.3f} to {accuracy_high:.3f}), "
        "macro F1 {macro_f1:.3f}, on {files} inputs"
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
    folder = files.fresh(files.HEATMAPS, unused=not any(gallery.values()))
    for kind, exhibits in gallery.items():
        for number, exhibit in enumerate(exhibits, start=1):
            verdict = "right" if exhibit.answer.label == exhibit.label else "wrong"
            name = f"{kind}-{number:02}-{verdict}{'-synthetic' * synthetic}.jpg"
            side_by_side(exhibit.panels).save(folder / name, quality=88)
