"""Whether a new model is at least as good as the champion, on files that neither trained on."""

from pathlib import Path

import pandas as pd

from hexalens.data.classes import class_key
from hexalens.model.manifest import TRAINED_ON
from hexalens.model.predictor import Model
from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.cases import Case, answer_cases, cases_by_input


def contest(challenger: Path, champion: Path, params: Params) -> tuple[bool, str]:
    """Whether the challenger wins, and the scores in words. It must hold its own on each input."""
    rows = pd.concat([pd.read_parquet(files.PHOTOS), pd.read_parquet(files.SOUNDS)])
    trained = {d for m in (challenger, champion) for d in (m / TRAINED_ON).read_text().split()}
    known = rows["cluster"].isin(rows["cluster"][rows["digest"].isin(trained)])
    fair = rows[(rows["split"] == "val") & ~known & ~rows["tied_to_train"]]
    inputs = cases_by_input(fair, params.seed)
    if missing := sorted(set(rows["modality"]) - set(inputs)):
        return False, f"there is no validation {missing[0]} that neither model trained on"

    def right_answers(folder: Path) -> dict[str, int]:
        model = Model(folder, params.device)
        return {kind: _right(model, cases) for kind, cases in inputs.items()}

    new, old = right_answers(challenger), right_answers(champion)
    scores = "; ".join(
        f"{kind} {new[kind]} against {old[kind]} of {len(cases)}" for kind, cases in inputs.items()
    )
    wins = all(new[kind] >= old[kind] for kind in inputs)
    verdict = (
        "was at least as good as the former champion" if wins else "did worse than the champion"
    )
    return wins, f"it {verdict} on the validation files that neither trained on (right: {scores})"


def _right(model: Model, cases: list[Case]) -> int:
    """A class or a modality that the model lacks counts against it."""
    if not all(getattr(model.manifest, row.modality) for row in cases[0].rows):
        return 0
    answered = zip(cases, answer_cases(model, cases, maps=False), strict=True)
    return sum(class_key(answer.label) == class_key(case.label) for case, (_, answer) in answered)
