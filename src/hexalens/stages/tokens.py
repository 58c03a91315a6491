"""The photos' tokens for the fusion net, so that it can be trained again without a backbone."""

import numpy as np
import pandas as pd

from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.passes import dino_arrays


def run(params: Params) -> None:
    photos = pd.read_parquet(files.PHOTOS)
    wanted = photos if files.read_json(files.CLASSES)["sound"] else photos[:0]
    np.save(files.TOKENS, dino_arrays(wanted, "tokens", params))
