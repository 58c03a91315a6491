"""What is amiss in the data, as a CSV and as a section for the report."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from hexalens.data.spreadsheets import write_csv
from hexalens.data.tables import CORNERS
from hexalens.evaluate.audit import render_audit
from hexalens.evaluate.findings import SMALL, copy_findings, small_classes, suspect_findings
from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import files
from hexalens.stages.held_out import HeldOut

_COLUMNS = (
    "file", "label", "split", "finding", "score", "suggested_label", "other_file", "other_label",
    "other_split", "note", "start", "end", *CORNERS,
)  # fmt: skip


def run(params: Params) -> None:
    rows = pd.read_parquet(files.ROWS)
    found = pd.concat([copy_findings(rows, pd.read_parquet(files.COPIES)), *_suspects(rows)])
    small = small_classes(rows, pd.read_parquet(files.TEST))

    about = list(rows.itertuples())
    lines = [_line(finding, about) for finding in found.itertuples()]
    for row in small.itertuples():
        note = f"{row.modality}s: {row.train} in train and {row.test} in test"
        lines.append({"label": row.label, "finding": SMALL, "note": note})
    write_csv(files.AUDIT, _COLUMNS, (map(line.get, _COLUMNS) for line in lines))
    files.DRAFT_AUDIT.write_text(render_audit(rows, found, small), encoding="utf-8")

    counts = pd.Series([line["finding"] for line in lines]).value_counts(sort=False)
    listed = "; ".join(f"{kind}: {count}" for kind, count in counts.items())
    say(f"Audit: {listed}. See {files.AUDIT}." if lines else "Audit: nothing found.")


def _suspects(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for modality, (table, folder) in files.TRAINED.items():
        if classes := files.read_json(files.CLASSES)[modality]:
            own, held = pd.read_parquet(table), HeldOut.load(folder)
            at = np.flatnonzero((rows["modality"] == modality) & rows["split"].isin(own["split"]))
            fair = held.calibrates | ((own["split"] != "train").to_numpy() & (held.truth >= 0))
            probabilities = softmax(held.logits[fair], axis=1)
            yield suspect_findings(at[fair], probabilities, held.truth[fair], classes)


def _line(finding: Any, rows: list[Any]) -> dict[str, Any]:
    row = rows[finding.at]
    line = {"file": row.path, "label": row.label, "split": row.split, "finding": finding.finding}
    line |= {"score": round(finding.score, 4), **dict(zip(CORNERS, row.box.split(), strict=False))}
    if row.end > 0:
        line |= {"start": row.start, "end": row.end}
    if pd.isna(finding.other):
        return line | {"suggested_label": finding.suggested_label}
    other = rows[int(finding.other)]
    line |= {"other_file": other.path, "other_label": other.label, "other_split": other.split}
    return line | {"note": "the same content" if row.id == other.id else ""}
