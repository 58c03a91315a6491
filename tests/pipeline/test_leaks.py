"""Labels reach nothing before the SVM, and test labels reach no model.

Each test computes anew with an empty store, so that equal results cannot come from a cache.
"""

import shutil

import numpy as np
import pandas as pd
import pytest

from hexalens.photo.regions import crop_box, key_cells


@pytest.fixture
def relabelled(trained, new_study):
    """A new study of the same photos on the same sides, where some sides' labels are rotated."""
    original, _ = trained

    def make(*splits):
        rows = pd.concat(
            pd.read_parquet(original / f"work/{n}.parquet") for n in ("photos", "test")
        )
        labels = sorted(set(rows["label"]))
        rotated = rows["label"].map(dict(zip(labels, [*labels[1:], labels[0]], strict=True)))
        change = rows["split"].isin(splits) & (np.arange(len(rows)) % 3 > 0)
        assert change.sum() > 2
        rows["label"] = rows["label"].mask(change, rotated)
        rows["photo"] = [original / path for path in rows["path"]]

        study = new_study()
        table = study.folder.parent / "table.csv"
        rows[["photo", "label", "split"]].to_csv(table, index=False)
        study.run("hexalens", "init", ".", "--data", table)
        shutil.copyfile(original / "params.yaml", study / "params.yaml")
        return study

    return make


def of_originals(study, name):
    shots = pd.read_parquet(study / "work/shots.parquet")
    return np.load(study / name)[shots[shots["recipe"] == ""].sort_values("digest").index]


def test_labels_change_no_map_feature_or_crop(trained, relabelled):
    studies = trained[0], relabelled("train", "val", "test")
    studies[1].repro("regions")
    copies = [pd.read_parquet(study / "work/shots.parquet")["recipe"].tolist() for study in studies]
    assert copies[0] != copies[1], "the labels were meant to change which photos get copies"

    work = studies[0].folder
    arrays = [p for d in ("cams", "select", "regions") for p in (work / "work" / d).rglob("*.npy")]
    assert len(arrays) == 7
    for path in arrays:
        one, other = (of_originals(study, path.relative_to(work)) for study in studies)
        # Other copies make other batches, which may round the last digit differently.
        np.testing.assert_allclose(one, other, atol=1e-3, err_msg=path.name)
    fused = [key_cells(of_originals(study, "work/select/maps.npy"), 0.3) for study in studies]
    one, other = ([crop_box(cells, (320, 256)) for cells in regions] for regions in fused)
    assert one == other


def test_test_labels_change_no_model(trained, relabelled):
    study = relabelled("test")
    study.repro("package")
    # The manifest holds the digest of every other file of the model.
    assert study.json("model/manifest.json") == trained[0].json("model/manifest.json")
