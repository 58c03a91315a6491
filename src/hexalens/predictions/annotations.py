"""One recording's detections, for Raven and for Audacity."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hexalens.data.spreadsheets import as_cell

if TYPE_CHECKING:
    from hexalens.sound.detection import Detection

_RAVEN = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)",
    "High Freq (Hz)", "Species", "Confidence",
)  # fmt: skip


def write_annotations(folder: Path, name: str, detections: "Sequence[Detection]") -> None:
    raven = [
        (n, "Spectrogram 1", 1, d.start, d.end, d.low_hz, d.high_hz, as_cell(d.label), d.confidence)
        for n, d in enumerate(detections, start=1)
    ]
    audacity = [(d.start, d.end, d.label) for d in detections]
    folder.mkdir(parents=True, exist_ok=True)
    for ending, rows in (("selections.txt", [_RAVEN, *raven]), ("labels.txt", audacity)):
        lines = ("\t".join(map(str, row)) + "\n" for row in rows)
        (folder / f"{name}.{ending}").write_text("".join(lines), encoding="utf-8")
