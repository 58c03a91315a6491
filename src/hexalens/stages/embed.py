"""What copies are found by: DINOv2-S embeddings of the photos, and signatures of the sounds."""

import numpy as np
import pandas as pd

from hexalens.data.manifest import findings
from hexalens.data.media import MODALITIES
from hexalens.data.signatures import WIDTH
from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.passes import dino_arrays


def run(params: Params) -> None:
    rows = pd.read_parquet(files.MANIFEST)
    photos, sounds = (rows[rows["modality"] == modality] for modality in MODALITIES)
    signed = [found["signature"] for found in findings(sounds)] if len(sounds) else []
    np.save(files.SIGNATURES, np.array(signed, np.float16).reshape(-1, WIDTH))
    np.save(files.EMBEDDINGS, dino_arrays(photos, "feature", params))
