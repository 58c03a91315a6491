"""The synthetic sample through every stage. With the `default` profile, this is `make run`."""

import base64

import numpy as np
import pandas as pd
import pytest
import soundfile

import hexalens
from hexalens.data.recordings import read_recording
from hexalens.data.sample import FOLDER, SPECIES
from hexalens.data.songs import RATE
from hexalens.data.sources import read_source
from hexalens.tracking.registry import Registry

SLOW, SHRILL, BEETLE, WASP, MOTH, _ = SPECIES


@pytest.fixture(scope="module", params=["fast", pytest.param("default", marks=pytest.mark.slow)])
def sample(new_study, request):
    study = new_study()
    study.run("hexalens", "init", ".", "--profile", request.param)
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
    for measure in ("heat_in_boxes", "heat_in_masks", "box_iou", "ap50"):
        ours, *blind = (metrics["photo_map"][p + measure] for p in ("", "centre_blob_", "random_"))
        assert ours > max(blind) + 0.1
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


def test_a_table_of_pairs_through_the_command_and_mlflow(
    sample, model, unseen, tmp_path, ask_mlflow_server
):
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

    cells = [[f and base64.b64encode(f.read_bytes()).decode() for f in query] for query in queries]
    table = ask_mlflow_server(sample, pd.DataFrame(cells, columns=["photo", "sound"]))
    assert table["confidence"].tolist() == pytest.approx(expected, abs=1e-3)
    assert table["disagree"].tolist() == [False, False, True]
    assert table[["photo_heatmap", "sound_heatmap"]].map(bool).sum().tolist() == [2, 2]


def test_detections_of_a_long_recording_read_back_as_annotations(sample, unseen, tmp_path):
    night = np.random.default_rng(0).normal(0, 0.002, 70 * RATE)
    for species, second in ((SLOW, 5), (MOTH, 50)):
        song = read_recording(unseen["sound", species]).samples
        night[second * RATE :][: len(song)] += song
    soundfile.write(tmp_path / "night.flac", night, RATE)
    soundfile.write(tmp_path / "phone.wav", night[: 8 * RATE : 4], RATE // 4)
    results = [f"--{name}={tmp_path / name}" for name in ("out", "detections", "heatmaps")]
    sample.run("hexalens", "predict", tmp_path / "night.flac", tmp_path / "phone.wav", *results)

    assert pd.read_csv(tmp_path / "out")["warning"].notna().tolist() == [False, True]
    found = pd.read_csv(tmp_path / "detections").query("sound.str.endswith('flac')")
    assert found["label"].tolist() == [SLOW, MOTH]
    assert found["start"].tolist() == pytest.approx([5.5, 50.5], abs=0.7)
    for ending in ("selections.txt", "labels.txt"):
        note = tmp_path / f"night.{ending}"
        (tmp_path / f"detections-tables/00001-night.{ending}").rename(note)
        spans = [(entry.label, *entry.span) for entry in read_source(note).entries]
        assert spans == list(found[["label", "start", "end"]].itertuples(index=False))


def test_silence_and_hum_are_not_known(model, tmp_path):
    hum = sum(np.sin(2 * np.pi * 50 * n * np.arange(2 * RATE) / RATE) / n for n in range(1, 40))
    for samples in (np.zeros(RATE), hum / 4):
        soundfile.write(tmp_path / "a.wav", samples, RATE)
        assert not model.predict(sound=tmp_path / "a.wav").known


def test_the_page_answers_a_photo_and_then_the_pair(sample, unseen, serving, page, look):
    with serving(sample) as (_, address):
        page.goto(address)
        page.wait_for_function("window.did_handshake")
        photo, sound = page.locator("input[type=file]").all()
        photo.set_input_files({"name": "<b>.jpg", "mimeType": "image/jpeg", "buffer": b"no"})
        page.get_by_text("No answer: not a photo").wait_for()
        page.get_by_text("<b>.jpg").wait_for()
        photo.set_input_files(unseen["photo", SLOW])
        page.get_by_alt_text("The evidence in the photo").wait_for()
        sound.set_input_files(unseen["sound", SHRILL])
        page.get_by_alt_text("The evidence in the recording").wait_for()
        assert page.get_by_role("heading").inner_text() == SHRILL
        assert SHRILL in page.get_by_text("Candidates:").inner_text()
        page.wait_for_function("[...document.images].filter(i => i.naturalWidth).length == 2")
        look(page, "serve")
        page.get_by_role("link", name="REST API").click()
        page.get_by_text("/predict/batch").wait_for()
        look(page, "rest")


def test_flipped_labels_top_the_list_of_suspects(sample, tmp_path):
    study = sample.copy(tmp_path)
    rows = pd.read_parquet(study / "work/manifest.parquet").sample(frac=0.1, random_state=0)
    steps = np.random.default_rng(0).integers(1, len(SPECIES), len(rows))
    flips = [
        SPECIES[SPECIES.index(old) - step] for old, step in zip(rows["label"], steps, strict=True)
    ]
    rows.assign(label=flips)[["path", "label"]].to_csv(study / "data/corrections.csv", index=False)
    study.set({"augment.extra": 0, "sound.copies": 1})
    study.repro("audit")
    suspects = pd.read_csv(study / "reports/audit.csv").query("finding == 'suspect label'")
    flipped = suspects.nlargest(len(rows), "score")["file"].isin(rows["path"])
    assert flipped.sum() > len(rows) / 2
    assert flipped[:10].mean() >= 0.8
