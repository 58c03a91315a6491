"""The columns of a predictions CSV, and an answer's cells."""

from collections.abc import Iterable, Sequence

from hexalens.data.capture import capture_time
from hexalens.data.tables import CORNERS
from hexalens.errors import InputError
from hexalens.model.answer import Answer
from hexalens.predictions.inputs import Input

COLUMNS = (
    "photo", "sound", "label", "confidence", "known", "error", "warning", "candidates", "coverage",
    "captured", "utc_offset", "start", "end", *CORNERS, "photo_label", "sound_label", "disagree",
    "photo_share", "photo_map", "sound_map", "model",
)  # fmt: skip
DETECTION_COLUMNS = (
    "sound", "start", "end", "label", "confidence", "low_hz", "high_hz", "captured", "warning",
    "model",
)  # fmt: skip

Cells = dict[str, object]


def passed_through(inputs: Iterable[Input]) -> dict[str, str]:
    """The heading that each of the tables' other columns gets, so as not to hide one of ours."""
    names = dict.fromkeys(name for each in inputs for name in each.extras)
    taken = {*COLUMNS, *DETECTION_COLUMNS}
    headings: dict[str, str] = {}
    by_case: dict[str, str] = {}
    for name in names:
        heading = name
        while heading.lower() in taken:
            heading = f"input_{heading}"
        headings[name] = by_case.setdefault(name.lower(), heading)
        taken.add(heading.lower())
    return headings


def input_cells(given: Input, headings: dict[str, str]) -> Cells:
    query = given.query
    cells: Cells = {headings[name]: text for name, text in given.extras.items()}
    cells |= {"photo": query.photo, "sound": query.sound}
    cells |= _numbers(("start", "end"), query.span) | _numbers(CORNERS, query.box)
    if moment := capture_time(query.photo, query.sound):
        cells["captured"] = f"{moment:%Y-%m-%d %H:%M:%S}"
        if (offset := moment.utcoffset()) is not None:
            cells["utc_offset"] = f"{offset.total_seconds() / 3600:g}"
    return cells


def answer_cells(answer: Answer | InputError) -> Cells:
    if isinstance(answer, InputError):
        return {"known": False, "error": answer.reason}
    cells: Cells = {
        "label": answer.label,
        "confidence": round(answer.confidence, 4),
        "known": answer.known,
        "warning": answer.warning,
        "candidates": " | ".join(answer.candidates),
        "coverage": answer.coverage,
    }
    if answer.photo_label and answer.sound_label:
        cells |= {
            "photo_label": answer.photo_label,
            "sound_label": answer.sound_label,
            "disagree": answer.disagree,
            "photo_share": round(answer.photo_share, 3),
        }
    return cells


def _numbers(names: Sequence[str], values: Sequence[float] | None) -> Cells:
    return {name: f"{value:.10g}" for name, value in zip(names, values or (), strict=False)}
