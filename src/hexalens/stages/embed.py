"""DINOv2-S embeddings of the manifest's photos, in its order."""

import numpy as np
import pandas as pd

from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.passes import dino_arrays


def run(params: Params) -> None:
    photos = pd.read_parquet(files.MANIFEST).query("modality == 'photo'")
    np.save(files.EMBEDDINGS, dino_arrays(photos, "feature", params))
