"""Studies of recordings alone, and of recordings beside photos of other species."""

import sys

import numpy as np
import pandas as pd
import pytest
import soundfile

import hexalens
from hexalens.data.songs import RATE, SECONDS, synthesize

SINGERS = {"cricket": 0, "cicada": 1}
QUICK = {"eam.epochs": 2, "sound.copies": 1, "evaluate.gallery": 2}


def write_night(folder, number):
    """Two songs with hiss between them, annotated by turns in Raven's way and Audacity's."""
    random = np.random.default_rng(number)
    first, second = (synthesize(singer, random).samples for singer in SINGERS.values())
    hiss = random.normal(0, 0.01, 3 * RATE)
    soundfile.write(folder / f"{number}.flac", np.concatenate([first, hiss, second]), RATE)
    spans = [f"0\t{SECONDS}\tcricket", f"{SECONDS + 3}\t{2 * SECONDS + 3}\tcicada"]
    if number % 2:
        lines = ["Begin Time (s)\tEnd Time (s)\tSpecies", *spans]
        (folder / f"{number}.Table.1.selections.txt").write_text("\n".join(lines))
    else:
        (folder / f"{number}.txt").write_text("\n".join(spans))


@pytest.fixture(scope="module")
def nights(new_study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    for number in range(10):
        write_night(folder, number)
    study = new_study()
    study.run("hexalens", "init", ".", "--data", folder)
    study.set(QUICK | {"data.background": "quiet"})
    study.repro("evaluate")
    return study


def test_annotated_recordings_train_with_a_background_class_and_never_straddle(nights):
    rows = pd.concat(
        pd.read_parquet(nights / f"work/{name}.parquet") for name in ("sounds", "test")
    )
    assert rows["label"].value_counts().to_dict() == {"cicada": 10, "cricket": 10, "quiet": 10}
    assert (rows.groupby("path")["split"].nunique() == 1).all()
    metrics = nights.json("reports/metrics.json")
    assert metrics["sound"]["accuracy"] == 1
    assert not {"photo", "both"} & metrics.keys()


def test_a_table_asks_about_spans_and_a_photo_is_refused(nights, tmp_path):
    write_night(tmp_path, 99)
    (tmp_path / "ask.csv").write_text("sound,start,end\n99.flac,0,2\n99.flac,2,5\n99.flac,5,7\n")
    ask = (tmp_path / "ask.csv", "a.jpg", "--model", "model", "--out", tmp_path / "out.csv")
    nights.run("hexalens", "predict", *ask)
    rows = pd.read_csv(tmp_path / "out.csv")
    assert rows["label"][:3].tolist() == ["cricket", "quiet", "cicada"]
    assert rows["error"][3] == "this model was not trained on photos"


def test_a_stage_with_nothing_to_do_does_not_import_torch(nights, trained):
    script = (
        "import sys; from hexalens.cli import stage\n"
        "for name in sys.argv[1:]: stage(*name.split()[:1], name.split()[1:])\n"
        "assert 'torch' not in sys.modules"
    )
    photo_stages = (
        "embed",
        "augment",
        "cams resnet50.a1_in1k",
        "select",
        "regions",
        "finetune",
        "svm",
        "tokens",
    )
    nights.run(sys.executable, "-c", script, *photo_stages)
    trained[0].run(sys.executable, "-c", script, "spectrograms", "sound", "tokens", "eam")


def test_songs_of_other_species_leave_the_photo_half_as_it_was(study):
    before = study.json("model/manifest.json")["photo"], study.json("reports/metrics.json")["photo"]
    for label, singer in SINGERS.items():
        (study / f"data/songs/{label}").mkdir(parents=True)
        for number in range(8):
            song = synthesize(singer, np.random.default_rng([singer, number]))
            soundfile.write(study / f"data/songs/{label}/{number}.wav", song.samples, RATE)
    study.set(QUICK)
    output = study.repro("evaluate")

    assert not {"select", "regions", "svm"} & set(output.stages)
    metrics = study.json("reports/metrics.json")
    assert (study.json("model/manifest.json")["photo"], metrics["photo"]) == before
    assert metrics["sound"]["accuracy"] == 1
    assert "both" not in metrics
    model = hexalens.load(study / "model")
    answer = model.predict(study / "data/photos/wasp/0-0.jpg", study / "data/songs/cricket/0.wav")
    assert answer.label == "wasp"
    assert (answer.disagree, answer.sound_label, answer.sound_map.max()) == (True, "cricket", 1)
