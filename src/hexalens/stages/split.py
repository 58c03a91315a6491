"""Every row to train, validation or test."""

import numpy as np
import pandas as pd

from hexalens.data.conflicts import OUTVOTED, outvoted
from hexalens.data.duplicates import near_duplicates
from hexalens.data.entries import SPLITS
from hexalens.data.signatures import same_takes
from hexalens.data.splits import UNUSED, assign_splits
from hexalens.data.spreadsheets import write_csv
from hexalens.errors import HexalensError, InputError
from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import files


def run(params: Params) -> None:
    manifest = pd.read_parquet(files.MANIFEST)
    split = params.split
    copies = _copies(manifest, split.duplicate_cosine)
    duplicates = copies[["one", "other"]].to_numpy()
    shares = {"train": 1 - split.val - split.test, "val": split.val, "test": split.test}
    remembered = _remembered()
    rows = assign_splits(manifest, duplicates, remembered, shares, params.seed)
    _describe(rows)

    dealt = rows[(manifest["split"] == "") & (rows["split"] != UNUSED)]
    remembered.update(zip(dealt["digest"], dealt["split"], strict=True))
    write_csv(files.SPLITS, ["digest", "split"], sorted(remembered.items()))

    rows.loc[outvoted(rows, duplicates), "split"] = OUTVOTED
    rows.to_parquet(files.ROWS, index=False)
    copies.to_parquet(files.COPIES, index=False)

    classes = {}
    for modality, path in (("photo", files.PHOTOS), ("sound", files.SOUNDS)):
        own = rows[(rows["modality"] == modality) & rows["split"].isin(["train", "val", OUTVOTED])]
        own.to_parquet(path, index=False)
        classes[modality] = sorted(set(own["label"][own["split"] == "train"]))
    files.write_json(files.CLASSES, classes | {"all": sorted(set().union(*classes.values()))})
    # Data that give only train and val are scored on val, and the report says so.
    tested = rows["modality"].isin(rows["modality"][rows["split"] == "test"])
    rows[rows["split"] == np.where(tested, "test", "val")].to_parquet(files.TEST, index=False)


def _copies(manifest: pd.DataFrame, photo_cosine: float) -> pd.DataFrame:
    found = []
    for modality, (pairs, cosines) in (
        ("photo", near_duplicates(np.load(files.EMBEDDINGS), photo_cosine)),
        ("sound", same_takes(np.load(files.SIGNATURES))),
    ):
        own = np.flatnonzero(manifest["modality"] == modality)
        found.append(pd.DataFrame(own[pairs], columns=["one", "other"]).assign(cosine=cosines))
    # Equal content is a copy even where it is silent, or rounding falls short of the cosine.
    first = manifest.index.to_series().groupby(manifest["id"]).transform("first")
    equal = pd.DataFrame({"one": first, "other": manifest.index, "cosine": 1.0})
    copies = pd.concat([equal.query("one != other"), *found])
    return copies.drop_duplicates(["one", "other"], ignore_index=True)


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
                "group, one day at a site, or one set of near-copies (see split.duplicate_cosine)"
            )
        for labels, lack in ((trained - held_out, "score"), (held_out - trained, "train")):
            if labels:
                say(f"No {modality} to {lack} on for: {', '.join(sorted(labels))}")
