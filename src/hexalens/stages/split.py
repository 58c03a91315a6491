"""Every row to train, validation or test."""

import numpy as np
import pandas as pd

from hexalens.data.duplicates import near_duplicates
from hexalens.data.entries import SPLITS
from hexalens.data.splits import UNUSED, assign_splits
from hexalens.data.spreadsheets import write_csv
from hexalens.errors import HexalensError, InputError
from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import files


def run(params: Params) -> None:
    manifest = pd.read_parquet(files.MANIFEST)
    photo_rows = np.flatnonzero(manifest["modality"] == "photo")
    split = params.split
    duplicates = photo_rows[near_duplicates(np.load(files.EMBEDDINGS), split.duplicate_cosine)]
    shares = {"train": 1 - split.val - split.test, "val": split.val, "test": split.test}
    remembered = _remembered()
    rows = assign_splits(manifest, duplicates, remembered, shares, params.seed)
    _describe(rows)

    dealt = rows[(manifest["split"] == "") & (rows["split"] != UNUSED)]
    remembered.update(zip(dealt["digest"], dealt["split"], strict=True))
    draft = files.WORK / files.SPLITS.name
    write_csv(draft, ["digest", "split"], sorted(remembered.items()))
    draft.replace(files.SPLITS)

    classes = {}
    for modality, path in (("photo", files.PHOTOS), ("sound", files.SOUNDS)):
        own = rows[(rows["modality"] == modality) & rows["split"].isin(["train", "val"])]
        own.to_parquet(path, index=False)
        classes[modality] = sorted(set(own["label"][own["split"] == "train"]))
    files.write_json(files.CLASSES, classes | {"all": sorted(set().union(*classes.values()))})
    # Data that give only train and val are scored on val, and the report says so.
    tested = rows["modality"].isin(rows["modality"][rows["split"] == "test"])
    rows[rows["split"] == np.where(tested, "test", "val")].to_parquet(files.TEST, index=False)


def _remembered() -> dict[str, str]:
    if not files.SPLITS.exists():
        return {}
    damaged = InputError(files.SPLITS, "damaged; restore it with git, or delete it to split anew")
    try:
        ledger = pd.read_csv(files.SPLITS, dtype=str, usecols=["digest", "split"])
    except ValueError:
        raise damaged from None
    if not ledger["split"].isin(SPLITS).all():
        raise damaged
    return dict(zip(ledger["digest"], ledger["split"], strict=True))


def _describe(rows: pd.DataFrame) -> None:
    for path in rows["path"][rows["split"] == UNUSED]:
        say(f"Left out {path}: it belongs with files on two sides of the split")
    for modality, part in rows.groupby("modality"):
        counts = part["split"].value_counts()
        say(f"{modality}: " + ", ".join(f"{counts.get(side, 0)} {side}" for side in SPLITS))
        trained = set(part["label"][part["split"] == "train"])
        held_out = set(part["label"][part["split"].isin(["val", "test"])])
        if len(trained) < 2:
            raise HexalensError(f"fewer than two classes have a training {modality}")
        if not held_out:
            raise HexalensError(
                f"no {modality} is left to test on: all are given as train, or each class is one "
                "group or one set of near-copies (see split.duplicate_cosine)"
            )
        for labels, lack in ((trained - held_out, "score"), (held_out - trained, "train")):
            if labels:
                say(f"No {modality} to {lack} on for: {', '.join(sorted(labels))}")
