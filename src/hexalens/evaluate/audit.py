"""The audit's section of the report, with a thumbnail of each file that it shows."""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from hexalens.data.clips import Clip
from hexalens.data.conflicts import OUTVOTED
from hexalens.data.shots import Shot
from hexalens.evaluate import findings
from hexalens.evaluate.pages import render

_SHOWN = 8
_THUMBNAIL = (140, 110)


def render_audit(rows: pd.DataFrame, found: pd.DataFrame, small: pd.DataFrame) -> str:
    def example(finding: Any) -> dict[str, Any]:
        about = rows.loc[[finding.at, *([] if pd.isna(finding.other) else [int(finding.other)])]]
        return {"finding": finding, "files": [(row, _thumbnail(row)) for row in about.itertuples()]}

    sections = {
        kind: (len(part), [example(finding) for finding in part.head(_SHOWN).itertuples()])
        for kind, part in found.groupby("finding", sort=False)
    }
    outvoted = int((rows["split"] == OUTVOTED).sum())
    return render("audit.html", sections=sections, small=small, outvoted=outvoted, kinds=findings)


def _thumbnail(row: Any) -> Image.Image:
    """Of a sound, the spectrogram of its first seconds."""
    if row.modality == "photo":
        return ImageOps.contain(Shot.of(row).read(), _THUMBNAIL)
    samples = next(Clip.of(row).blocks(5)).samples
    frames = np.pad(samples, (0, -len(samples) % 256)).reshape(-1, 256) * np.hanning(256)
    amplitudes = np.abs(np.fft.rfft(np.diff(frames))).T[::-1]
    decibels = 20 * np.log10(amplitudes / max(amplitudes.max(), 1e-12) + 1e-3)
    return Image.fromarray((decibels.clip(-60, 0) * -4.2).astype(np.uint8)).resize(_THUMBNAIL)
