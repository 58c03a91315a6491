"""Whether a new model is at least as good as the champion, on files that neither trained on."""

from pathlib import Path

import numpy as np
import pandas as pd

from hexalens.data.classes import class_key
from hexalens.model.manifest import TRAINED_ON
from hexalens.model.predictor import Model
from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.cases import Case, answer_cases, cases_by_input, way_of_seeing
from hexalens.store import Record


def contest(challenger: Path, champion: Path, params: Params) -> tuple[bool, str]:
    """Whether the challenger wins, and the scores in words. It must hold its own on each input."""
    rows = pd.concat([pd.read_parquet(files.PHOTOS), pd.read_parquet(files.SOUNDS)])
    trained = {d for m in (challenger, champion) for d in (m / TRAINED_ON).read_text().split()}
    known = rows["cluster"].isin(rows["cluster"][rows["digest"].isin(trained)])
    fair = rows[(rows["split"] == "val") & ~known & ~rows["tied_to_train"]]
    inputs = cases_by_input(fair, params.seed)
    if missing := sorted(set(rows["modality"]) - set(inputs)):
        return False, f"there is no validation {missing[0]} that neither model trained on"

    models = [Model(folder, params.device) for folder in (challenger, champion)]
    seen = _seen_in_training(models[0], params)

    def right_answers(model: Model) -> dict[str, int]:
        own = seen if way_of_seeing(model) == way_of_seeing(models[0]) else {}
        return {kind: _right(model, cases, own) for kind, cases in inputs.items()}

    new, old = map(right_answers, models)
    scores = "; ".join(
        f"{kind} {new[kind]} against {old[kind]} of {len(cases)}" for kind, cases in inputs.items()
    )
    wins = all(new[kind] >= old[kind] for kind in inputs)
    verdict = (
        "was at least as good as the former champion" if wins else "did worse than the champion"
    )
    return wins, f"it {verdict} on the validation files that neither trained on (right: {scores})"


def _seen_in_training(model: Model, params: Params) -> dict[str, Record]:
    """This run's sight of each validation photo. An exported graph sees a little differently."""
    part = model.manifest.photo
    if not part or part.runtime != "torch":
        return {}
    from hexalens.classify.training import joined_rows

    photos = pd.read_parquet(files.PHOTOS).query("split == 'val'")
    blocks = [np.load(path, mmap_mode="r") for path in files.feature_blocks(params)]
    arrays = {"features": joined_rows(blocks, photos.index).numpy()}
    if part.looking.token_view:
        arrays["tokens"] = np.load(files.TOKENS, mmap_mode="r")[photos.index]
    return {
        key: {name: array[row] for name, array in arrays.items()}
        for row, key in enumerate(photos["id"])
    }


def _right(model: Model, cases: list[Case], seen: dict[str, Record]) -> int:
    """A class or a modality that the model lacks counts against it."""
    if not all(getattr(model.manifest, row.modality) for row in cases[0].rows):
        return 0
    answered = zip(cases, answer_cases(model, cases, maps=False, seen=seen), strict=True)
    return sum(class_key(answer.label) == class_key(case.label) for case, (_, answer) in answered)
