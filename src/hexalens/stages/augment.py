"""The shots that the photo stages work on: training and validation photos, then the copies."""

import pandas as pd

from hexalens.params import Params
from hexalens.photo.balance import plan_copies, recipe
from hexalens.progress import say
from hexalens.stages import files


def run(params: Params) -> None:
    shots = pd.read_parquet(files.PHOTOS).assign(recipe="")
    train = shots[shots["split"] == "train"]
    if len(train):
        contents, augment = train["id"].tolist(), params.augment
        plan = sorted(plan_copies(contents, train["label"].tolist(), augment.extra, params.seed))
        recipes = [recipe(contents[row], copy, augment.methods, params.seed) for row, copy in plan]
        copies = train.iloc[[row for row, _ in plan]].assign(recipe=recipes)
        shots = pd.concat([shots, copies])
        say(f"{len(copies)} augmented copies, for {copies['label'].nunique()} classes")

    shots["original"] = shots["recipe"] == ""
    shots[["path", "digest", "box", "recipe"]].to_parquet(files.SHOTS, index=False)
    labels = shots[["label", "split", "cluster", "original"]]
    labels.to_parquet(files.SHOT_LABELS, index=False)
