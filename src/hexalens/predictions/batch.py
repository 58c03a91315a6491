"""A run over many inputs, with each one's results written as it is answered."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hexalens.errors import HexalensError, InputError
from hexalens.model.answer import Answer
from hexalens.model.manifest import model_digest
from hexalens.model.predictor import Model
from hexalens.model.query import Query
from hexalens.predictions.annotations import write_annotations
from hexalens.predictions.inputs import Input
from hexalens.predictions.journal import journal_of, open_journal
from hexalens.predictions.rows import (
    COLUMNS,
    DETECTION_COLUMNS,
    Cells,
    answer_cells,
    input_cells,
    passed_through,
)
from hexalens.predictions.summary import Summary
from hexalens.progress import say, track


@dataclass(frozen=True)
class Outputs:
    out: Path | None = None
    heatmaps: Path | None = None
    detections: Path | None = None
    summary: Path | None = None

    @property
    def annotations(self) -> Path | None:
        return self.detections and self.detections.with_name(f"{self.detections.stem}-tables")

    def require_free(self, given: Sequence[Path], overwrite: bool) -> None:
        """What an unfinished run has left is for its journal to judge."""
        files = [path for path in (self.out, self.detections, self.summary) if path]
        taken = {path.resolve() for path in given}
        for path in files:
            if path.resolve() in taken:
                raise InputError(path, "is also an input or another output; choose another name")
            taken.add(path.resolve())
        if overwrite:
            return
        resumes = self.out and self.out.exists() and journal_of(self.out).exists()
        for path in files:
            if path.exists() and (path == self.summary or not resumes):
                raise InputError(path, "exists already; choose another name, or add --overwrite")
        for folder in () if resumes else (self.heatmaps, self.annotations):
            if folder and folder.exists() and any(folder.iterdir()):
                raise InputError(folder, "is not empty; choose another name, or add --overwrite")


def predict_files(
    model: Model, inputs: Sequence[Input], to: Outputs, *, exact: bool, overwrite: bool
) -> int:
    """Returns how many inputs got an answer."""
    if to.detections and not model.manifest.sound:
        raise HexalensError("--detections needs a model that was trained on sounds")
    name = model.name + " (synthetic data)" * model.manifest.synthetic
    headings = passed_through(inputs)
    extras = list(dict.fromkeys(headings.values()))
    headers: dict[Path | None, Sequence[str]] = {to.out: [*COLUMNS, *extras]}
    if to.detections:
        headers[to.detections] = [*DETECTION_COLUMNS, *extras]
    run = _identity(model, inputs, repr((asdict(to), exact)))
    plain = all(repr(part).isascii() for part in (*inputs, model.classes, name, to))

    summary = Summary()
    with open_journal(headers, run, overwrite, marked=not plain) as journal:
        if journal.done and to.out:
            say(f"Resuming after {journal.done} of {len(inputs)} inputs.")
            summary.count_file(to.out)
        left = inputs[journal.done :]
        queries = (given.error or given.query for given in left)
        answers = model.predict_many(queries, maps=bool(to.heatmaps), exact=exact)
        for given, answer in zip(left, track(answers, "Predicting", len(left)), strict=True):
            row = input_cells(given, headings) | answer_cells(answer) | {"model": name}
            found: list[Cells] = []
            if isinstance(answer, Answer):
                try:
                    found = _save_details(model, given.query, answer, to, journal.done + 1, row)
                except InputError as error:  # The file has changed since it was answered.
                    row |= answer_cells(error)
            sheets = zip(headers.values(), ([row], found), strict=False)
            journal.add([[map(each.get, header) for each in rows] for header, rows in sheets])
            summary.count(row)
    if to.summary:
        summary.write(to.summary, name)
    totals = summary.totals
    say("{named} named, {unknown} not known, {error} with an error.".format(**totals))
    return len(inputs) - totals["error"]


def _identity(model: Model, inputs: Sequence[Input], options: str) -> str:
    digest = hashlib.sha256(
        ascii((model_digest(model.folder), sorted(model.checklist), options)).encode()
    )
    for given in inputs:
        digest.update(ascii(given).encode())
        for path in filter(None, (given.query.photo, given.query.sound)):
            with suppress(OSError):
                status = path.stat()
                digest.update(ascii((status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _save_details(
    model: Model, query: Query, answer: Answer, to: Outputs, number: int, row: Cells
) -> list[Cells]:
    """Heatmaps, whose paths go into `row`, and the rows of detections.

    Names start with the row's number, so equal file names do not collide.
    """

    def named(path: Path) -> str:
        return f"{number:05}-{path.stem[:50]}"

    if to.heatmaps:
        from hexalens.evaluate.pictures import evidence_pictures

        to.heatmaps.mkdir(parents=True, exist_ok=True)
        for kind, picture in evidence_pictures(model, query, answer).items():
            ending = "-sound.png" if kind == "sound" else ".png"
            row[f"{kind}_map"] = path = to.heatmaps / (named(getattr(query, kind)) + ending)
            picture.save(path, compress_level=1)
    if not (to.annotations and query.sound):
        return []
    detections = model.detect(query.sound, span=query.span)
    write_annotations(to.annotations, named(query.sound), detections)
    return [row | asdict(detection) for detection in detections]
