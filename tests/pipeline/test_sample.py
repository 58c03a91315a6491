"""What `make run` does: the synthetic sample through every stage, with the shipped settings."""

import base64

import mlflow
import numpy as np
import pandas as pd
import pytest

import hexalens
from hexalens.data.sample import FOLDER, SPECIES
from hexalens.tracking.registry import Registry

SLOW, SHRILL, BEETLE, WASP, MOTH, _ = SPECIES


@pytest.fixture(scope="module")
def sample(new_study):
    study = new_study()
    study.run("hexalens", "init", ".")
    study.repro()
    return study


@pytest.fixture(scope="module")
def model(sample):
    return hexalens.load(sample.folder)


@pytest.fixture(scope="module")
def unseen(sample):
    """A test file by modality and species."""
    rows = pd.read_parquet(sample / "work/test.parquet")
    return {(row.modality, row.label): sample / row.path for row in rows.itertuples()}


def test_only_fusion_tells_all_species_apart_and_the_figures_say_synthetic(sample):
    metrics = sample.json("reports/metrics.json")
    photo, sound, both = (metrics[kind]["accuracy"] for kind in ("photo", "sound", "both"))
    assert both >= 0.95
    assert 0.6 < photo < both
    assert 0.6 < sound < both
    assert metrics["sound_map"]["correlation"] >= 0.8
    assert metrics["photo_map"]["heat_in_boxes"] > metrics["photo_map"]["centre_blob_heat_in_boxes"]
    assert metrics["synthetic"]
    assert "This study holds synthetic data" in (sample / "reports/report.html").read_text()


def test_mlflow_has_each_loss_curve_and_the_maps(sample):
    registry = Registry(sample.folder)
    [version] = registry.versions()
    assert version.tags["synthetic"] == "true"
    epochs = sample.json("reports/eam.json")["epochs"]
    for loss in ("L_tv", "L_align", "R_gate", "L_xai", "L_contrastive", "L_decode_v", "L_decode_a"):
        assert len(registry.client.get_metric_history(version.run_id, f"train/{loss}")) == epochs
    assert "eam/maps.png" in {a.path for a in registry.client.list_artifacts(version.run_id, "eam")}


@pytest.mark.parametrize("exact", [False, True])
def test_the_sound_map_lands_on_the_known_song(sample, model, unseen, exact):
    regions = sample.json(f"data/{FOLDER}/song-regions.json")
    for species in SPECIES:
        path = unseen["sound", species]
        [song] = regions[path.relative_to(sample / f"data/{FOLDER}").as_posix()]
        answer = model.predict(sound=path, exact=exact)
        heat, hertz = answer.sound_map, answer.sound_hertz
        seconds = np.linspace(0, answer.sound_seconds, heat.shape[1])
        bands = (hertz > 0.9 * song["low"]) & (hertz < 1.1 * song["high"])
        columns = (seconds > song["start"] - 0.05) & (seconds < song["end"] + 0.05)
        assert bands.mean() * columns.mean() < 0.2
        assert heat[bands][:, columns].sum() / heat.sum() > 0.6
        assert answer.photo_map is None


def test_a_pair_gives_both_maps_the_shares_and_any_disagreement(model, unseen):
    heard = model.predict(unseen["photo", SLOW], unseen["sound", SHRILL])
    seen = model.predict(unseen["photo", WASP], unseen["sound", BEETLE])
    assert (heard.label, seen.label) == (SHRILL, WASP)
    assert heard.photo_share < seen.photo_share
    assert seen.photo_share > 0.5
    assert seen.photo_map.max() == seen.sound_map.max() == 1
    assert not model.predict(unseen["photo", MOTH], unseen["sound", MOTH]).disagree
    odd = model.predict(unseen["photo", MOTH], unseen["sound", SLOW])
    assert (odd.disagree, odd.photo_label, odd.sound_label) == (True, MOTH, SLOW)


def test_a_table_of_pairs_through_the_command_and_mlflow(sample, model, unseen, tmp_path):
    photo, sound = unseen["photo", MOTH], unseen["sound", SLOW]
    queries = [(photo, None), (None, sound), (photo, sound)]
    expected = [model.predict(*query).confidence for query in queries]

    pd.DataFrame(queries, columns=["photo", "sound"]).to_csv(tmp_path / "pairs.csv", index=False)
    results = ("--out", tmp_path / "out.csv", "--heatmaps", tmp_path / "maps")
    sample.run("hexalens", "predict", tmp_path / "pairs.csv", *results)
    rows = pd.read_csv(tmp_path / "out.csv")
    assert rows["confidence"].tolist() == pytest.approx(expected, abs=1e-3)
    assert rows["disagree"].iloc[2]
    assert len(list((tmp_path / "maps").iterdir())) == 4

    mlflow.set_tracking_uri(Registry(sample.folder).uri)
    encoded = [
        [f and base64.b64encode(f.read_bytes()).decode() for f in query] for query in queries
    ]
    served = mlflow.pyfunc.load_model("models:/hexalens@champion")
    table = served.predict(pd.DataFrame(encoded, columns=["photo", "sound"]))
    assert table["confidence"].tolist() == pytest.approx(expected, abs=1e-3)
    assert table["disagree"].tolist() == [False, False, True]
