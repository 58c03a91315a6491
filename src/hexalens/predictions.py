"""`hexalens predict`: files, folders and tables in; a CSV and heatmaps out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hexalens.data.media import media_files, modality_of
from hexalens.data.photos import read_photo
from hexalens.data.spreadsheets import csv_rows
from hexalens.data.tables import TABLE_SUFFIXES, read_table
from hexalens.errors import InputError
from hexalens.model.answer import Answer
from hexalens.model.predictor import Model, Query
from hexalens.progress import say, track

COLUMNS = (
    "photo", "sound", "label", "confidence", "known", "error", "candidates", "start", "end",
    "photo_label", "sound_label", "disagree", "photo_share", "photo_map", "sound_map", "model",
)  # fmt: skip


def gather(paths: Sequence[Path]) -> list[Query]:
    """One query for each file, each file below a folder, and each row of a table."""
    queries = []
    for path in paths:
        found = list(_queries(path))
        if not found:
            raise InputError(path, "holds no photo or recording")
        queries += found
    return queries


def _queries(path: Path) -> Iterator[Query]:
    if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        table = read_table(path)
        for row in table.rows:
            named = {modality: file for _, modality, file in table.files(row)}
            yield Query(named.get("photo"), named.get("sound"), table.span(row))
    else:
        for file in media_files(path) if path.is_dir() else [path]:
            yield Query(sound=file) if modality_of(file) == "sound" else Query(photo=file)


def require_free(out: Path | None, heatmaps: Path | None) -> None:
    if out and out.exists():
        raise InputError(out, "exists already; choose another name, or add --overwrite")
    if heatmaps and heatmaps.is_dir() and any(heatmaps.iterdir()):
        raise InputError(heatmaps, "is not empty; choose another folder, or add --overwrite")


def predict_files(
    model: Model, queries: Sequence[Query], out: Path | None, heatmaps: Path | None, exact: bool
) -> int:
    """Write one row for each query as it is answered. Returns how many got an answer."""
    answered = 0
    with csv_rows(out, COLUMNS) as write:
        answers = model.predict_many(queries, maps=bool(heatmaps), exact=exact)
        answers = track(answers, "Predicting", len(queries))
        for number, (query, answer) in enumerate(zip(queries, answers, strict=True), start=1):
            row: dict[str, object] = {"photo": query.photo, "sound": query.sound}
            row |= zip(("start", "end"), query.span or (), strict=False)
            if isinstance(answer, InputError):
                row |= {"known": False, "error": answer.reason}
            else:
                answered += 1
                row |= _cells(answer)
                if heatmaps:
                    row |= _save_maps(model, query, answer, heatmaps, number)
            row["model"] = model.name + " (synthetic data)" * model.manifest.synthetic
            write(row.get(column) for column in COLUMNS)
    if failed := len(queries) - answered:
        say(f"{failed} of {len(queries)} inputs have no answer; the error column says why.")
    return answered


def _cells(answer: Answer) -> dict[str, object]:
    cells: dict[str, object] = {
        "label": answer.label,
        "confidence": round(answer.confidence, 4),
        "known": answer.known,
        "candidates": " | ".join(answer.candidates),
    }
    if answer.photo_label and answer.sound_label:
        cells |= {
            "photo_label": answer.photo_label,
            "sound_label": answer.sound_label,
            "disagree": answer.disagree,
            "photo_share": round(answer.photo_share, 3),
        }
    return cells


def _save_maps(
    model: Model, query: Query, answer: Answer, folder: Path, number: int
) -> dict[str, object]:
    """Names start with the row's number, so equal file names do not collide."""
    from hexalens.evaluate.pictures import overlay, sound_picture

    folder.mkdir(parents=True, exist_ok=True)
    saved: dict[str, object] = {}
    if query.photo and answer.photo_map is not None:
        saved["photo_map"] = path = folder / f"{number:05}-{query.photo.stem[:60]}.png"
        overlay(read_photo(query.photo), answer.photo_map).save(path, compress_level=1)
    if query.sound:
        saved["sound_map"] = path = folder / f"{number:05}-{query.sound.stem[:60]}-sound.png"
        start = query.span[0] if query.span else 0
        sound_picture(model.sound.front_end, query.recording(), answer, start).save(path)
    return saved
