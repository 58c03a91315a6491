"""A change re-runs what it affects, and nothing else."""

import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from hexalens.profiles import DINO

RESNET = "resnet18.a1_in1k"


def sides(study):
    rows = pd.concat(
        [pd.read_parquet(study / f"work/{name}.parquet") for name in ("photos", "test")]
    )
    return dict(zip(rows["path"], rows["split"], strict=True))


def shots(study):
    return set(pd.read_parquet(study / "work/shots.parquet").itertuples(index=False))


def test_a_second_run_does_nothing(trained):
    study, _ = trained
    lock = (study / "dvc.lock").read_text()
    assert study.repro().stages == ["check"]
    assert (study / "dvc.lock").read_text() == lock


def test_embed_and_cams_share_one_pass(trained):
    study, output = trained
    copies = sum(bool(shot.recipe) for shot in shots(study))
    assert copies > 0
    assert output.computed[DINO] == 30 + copies


def test_changing_c_runs_no_backbone(study):
    study.set({"svm.C": 0.05})
    output = study.repro("evaluate")
    assert output.stages[:2] == ["check", "svm"]
    assert output.computed.keys() <= {"Photos to explain"}, "the gallery may show other test photos"
    assert study.json("reports/svm.json")["C"] == 0.05


def test_fifty_new_photos_cost_fifty_photos_and_move_no_old_one(study, add_photos):
    old_sides, old_shots = sides(study), shots(study)
    add_photos(study / "data/photos", {"beetle": 25, "wasp": 15, "hopper": 10}, seed=1)
    output = study.repro("evaluate")

    new_sides, new_shots = sides(study), shots(study) - old_shots
    assert len(new_sides) == len(old_sides) + 50
    assert old_sides.items() <= new_sides.items()
    copies = sum(bool(shot.recipe) for shot in new_shots)
    tested = 50 - (len(new_shots) - copies)
    computed = output.computed
    assert computed.pop("Photos to explain", 0) <= 4
    assert computed == {
        "Checking files": 50,
        DINO: 50 + copies,
        RESNET: len(new_shots),
        "Attention selection": len(new_shots),
        f"{RESNET} on key regions": len(new_shots),
        "Photos to score": tested,
    }
    assert "hopper" in study.json("model/manifest.json")["classes"]


def test_a_run_killed_during_cam_extraction_resumes_to_the_same_result(study):
    stage, folder = f"cams@{RESNET}", study / f"work/cams/{RESNET}"
    expected = {path.name: path.read_bytes() for path in folder.iterdir()}
    study = replace(study, store=study.store / "empty")
    store = study.store / "store-1.sqlite"

    def stored():
        with closing(sqlite3.connect(store, timeout=60)) as database:
            made = database.execute("SELECT 1 FROM sqlite_master").fetchone()
            return made and database.execute("SELECT count(*) FROM records").fetchone()[0]

    lock = YAML().load(study / "dvc.lock")
    del lock["stages"][stage]
    YAML().dump(lock, study / "dvc.lock")
    shutil.rmtree(study / ".dvc/cache/runs")
    run = study.start("dvc", "repro", "--single-item", stage, start_new_session=True)
    while not (store.exists() and stored()):
        assert run.poll() is None
        time.sleep(0.005)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    done, total = stored(), len(shots(study))
    assert 0 < done < total
    assert not (folder / "maps.npy").exists()

    assert study.repro().computed == {"Checking views": 1, RESNET: total - done}
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == expected


def test_a_change_to_a_stages_code_reruns_that_stage_alone(study, tmp_path):
    study = replace(study, site=shutil.copytree(study.site, tmp_path / "site"))
    with (study.site / "hexalens/photo/balance.py").open("a") as source:
        source.write("\nUNUSED = 1\n")
    assert study.repro("evaluate").stages == ["check", "augment"]


def test_a_misspelt_key_or_view_stops_the_first_stage(study):
    params = (study / "params.yaml").read_text()
    for old, new, named in [
        ("  landmarks:", "  landmark:", "svm.landmark: no such key"),
        (RESNET, "resnet81.a1_in1k", "no weights named 'resnet81.a1_in1k'"),
    ]:
        (study / "params.yaml").write_text(params.replace(old, new))
        output = study.repro(fails=True)
        assert output.stages == ["check"]
        assert named in output
        assert "Traceback" not in output


def test_an_unreadable_file_is_listed_and_skipped(trained):
    study, output = trained
    [(file, reason)] = pd.read_csv(study / "reports/skipped.csv").to_numpy()
    assert (file, reason[:7]) == ("data/photos/wasp/cut.jpg", "damaged")
    assert f"Skipped {file}" in output
    assert len(sides(study)) == len(np.load(study / "work/embeddings.npy")) == 30
    assert file not in sides(study)


def test_data_left_in_place_are_watched(new_study, add_photos, tmp_path):
    add_photos(tmp_path / "own", {"beetle": 2, "wasp": 2}, seed=0)
    study = new_study()
    study.run("hexalens", "init", ".", "--data", tmp_path / "own", "--in-place")
    study.repro("ingest")
    add_photos(tmp_path / "own", {"wasp": 1}, seed=1)
    assert "5 photos of 2 classes" in study.repro("ingest")
    assert not list((study / "data").rglob("*.jpg"))
