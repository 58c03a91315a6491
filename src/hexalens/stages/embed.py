"""DINOv2-S embeddings of the manifest's photos, in its order."""

from pathlib import Path

import numpy as np
import pandas as pd

from hexalens.params import DINO, Params
from hexalens.photo.shots import Shot
from hexalens.stages import files
from hexalens.stages.passes import view_shelf


def run(params: Params) -> None:
    photos = pd.read_parquet(files.MANIFEST).query("modality == 'photo'")
    shots = [Shot(Path(row.path), row.digest) for row in photos.itertuples()]
    embeddings = np.empty((0, 1), np.float32)
    if shots:
        shelf = view_shelf(shots, DINO, "attention", params)
        embeddings = shelf.stack([shot.key for shot in shots], "feature")
    np.save(files.EMBEDDINGS, embeddings)
