"""The sound classifier, and its out-of-fold scores."""

import shutil

import pandas as pd

from hexalens.params import Params
from hexalens.sound.front_end import FrontEnd
from hexalens.stages import files
from hexalens.stages.excerpts import FRONT_END, StoredWindows
from hexalens.stages.held_out import report_figures, save_held_out


def run(params: Params) -> None:
    rows = pd.read_parquet(files.SOUNDS)
    files.fresh(files.SOUND, unused=rows.empty)
    report_figures(files.SOUND_METRICS, _fit(rows, params) if len(rows) else {})


def _fit(rows: pd.DataFrame, params: Params) -> dict[str, float]:
    from safetensors.torch import save_file

    from hexalens.sound.training import fit_sound

    classes = files.read_json(files.CLASSES)
    train, rest = rows.query("split == 'train'"), rows.query("split != 'train'")
    fitted = fit_sound(
        FrontEnd(**files.read_json(files.SPECTROGRAMS / FRONT_END)),
        StoredWindows(train["id"]),
        pd.Index(classes["all"]).get_indexer(train["label"]),
        train["cluster"].to_numpy(str),
        train["id"].tolist(),
        **params.sound.model_dump(),
        seed=params.seed,
    )
    save_file(fitted.classifier.state_dict(), files.SOUND / "classifier.safetensors")
    shutil.copyfile(files.SPECTROGRAMS / FRONT_END, files.SOUND / FRONT_END)

    heard = [
        (h.logits, h.familiarity) for h in map(fitted.classifier.hear, StoredWindows(rest["id"]))
    ]
    validation = [logits for logits, _ in heard], [familiarity for _, familiarity in heard]
    accuracies = save_held_out(files.SOUND, rows, classes["sound"], fitted, validation)
    return {"ridge": fitted.ridge} | accuracies
