"""One model gives one answer, through every way in."""

import base64
import json
import shutil
from contextlib import chdir

import mlflow
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hexalens
from hexalens.data.drawings import draw_insect
from hexalens.data.photos import read_photo
from hexalens.params import read_params
from hexalens.stages.files import PARAMS, feature_blocks
from hexalens.tracking.registry import Registry


@pytest.fixture(scope="module")
def model(trained):
    return hexalens.load(trained[0].folder)


def assert_serves_its_training_features(study, model):
    shots = pd.read_parquet(study / "work/shots.parquet")[:4]
    with chdir(study.folder):
        files = feature_blocks(read_params(PARAMS))
    trained_on = np.concatenate([np.load(study / file)[:4] for file in files], axis=1)
    sights = model.photo.look([read_photo(study / path) for path in shots["path"]], False)
    np.testing.assert_allclose([sight["features"] for sight in sights], trained_on, atol=0.01)


def test_serving_sees_what_training_saw(trained, model):
    assert_serves_its_training_features(trained[0], model)


@pytest.mark.slow
def test_the_papers_selection_net_and_mask_train_and_serve(study):
    study.set({"select.net": True, "regions.mode": "mask", "svm.whole_photo": False})
    study.set({"cams.method": "gradcam++"})
    study.repro("evaluate")
    assert study.json("reports/metrics.json")["photo"]["accuracy"] > 0.6
    assert_serves_its_training_features(study, hexalens.load(study / "model"))


def test_python_the_command_mlflow_and_the_report_agree(trained, model, tmp_path):
    study, _ = trained
    scored = pd.read_csv(study / "reports/predictions.csv")
    answers = [model.predict(photo=str(study / path)) for path in scored["photo"]]
    expected = [answer.confidence for answer in answers]
    assert scored["confidence"].tolist() == pytest.approx(expected, abs=1e-3)

    study.run("hexalens", "predict", *scored["photo"], "--out", tmp_path / "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv")
    assert rows["confidence"].tolist() == pytest.approx(expected, abs=1e-3)
    assert rows["label"].tolist() == [a.label.replace("=", "'=") for a in answers]

    mlflow.set_tracking_uri(Registry(study.folder).uri)
    served = mlflow.pyfunc.load_model("models:/hexalens@champion")
    photos = [base64.b64encode((study / path).read_bytes()).decode() for path in scored["photo"]]
    table = served.predict(pd.DataFrame({"photo": [*photos, str(study / scored["photo"][0])]}))
    assert table["label"].tolist() == [answer.label for answer in answers] + [""]
    assert table["confidence"][:-1].tolist() == pytest.approx(expected, abs=1e-3)
    assert table["error"].iloc[-1] in ("not a photo", "the photo is not in base64")


def test_an_answer_shows_the_insect_and_knows_a_stranger(model, tmp_path):
    photo, mask = draw_insect(3, np.random.default_rng(7))
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif)
    answer = model.predict(photo=tmp_path / "turned.jpg")
    assert (answer.label, answer.candidates[0]) == ("wasp", "wasp")
    heat, insect = answer.photo_map, np.asarray(mask) > 0
    assert (heat.shape, heat.max(), answer.sound_map) == (insect.shape, 1, None)
    assert heat.min() >= 0
    assert heat[insect].mean() > 3 * heat[~insect].mean()

    Image.linear_gradient("L").save(tmp_path / "stranger.png")
    assert not model.predict(photo=tmp_path / "stranger.png").known


def test_predict_gives_every_input_a_row_and_overwrites_nothing(trained, tmp_path):
    study, _ = trained
    command = ("hexalens", "predict", "data/photos/wasp", "data/photos/beetle/0-0.jpg", "gone.jpg")
    results = ("--model", "model", "--out", tmp_path / "out.csv", "--heatmaps", tmp_path / "maps")
    study.run(*command, *results)
    rows = pd.read_csv(tmp_path / "out.csv", dtype=str, na_filter=False)
    assert list(rows)[:6] == ["photo", "sound", "label", "confidence", "known", "error"]
    assert len(rows) == 13
    failed = rows[rows["error"] != ""]
    assert failed["photo"].tolist() == ["data/photos/wasp/cut.jpg", "gone.jpg"]
    assert (set(failed["label"]), set(failed["known"])) == ({""}, {"false"})
    assert len(list((tmp_path / "maps").iterdir())) == 11
    assert "exists already" in study.run(*command, *results, fails=True)


def test_a_model_folder_holds_no_pickle_and_loads_offline(trained, tmp_path):
    study, _ = trained
    folder = shutil.copytree(study / "model", tmp_path / "handed over")
    assert {p.suffix for p in folder.rglob("*") if p.is_file()} == {".json", ".safetensors", ".txt"}
    offline = ("env", "HF_HUB_OFFLINE=1", f"HF_HOME={tmp_path / 'empty'}")
    photo = "data/photos/wasp/0-0.jpg"
    assert ",wasp," in study.run(*offline, "hexalens", "predict", photo, "--model", folder)

    (folder / "photo/svm.safetensors").write_bytes(b"cut short")
    with pytest.raises(hexalens.InputError, match=r"svm\.safetensors: damaged"):
        hexalens.load(folder)
    (folder / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(hexalens.InputError, match="needs a newer Hexalens"):
        hexalens.load(folder)


def test_the_report_stands_alone_and_keeps_labels_as_text(trained):
    page = (trained[0] / "reports/report.html").read_text()
    assert "=moth &lt;b&gt;" in page
    assert "=moth <b>" not in page
    assert (
        page.count("src=") == page.count('src="data:image/jpeg') > 6 * page.count("<article>") > 0
    )
    assert "No coverage is claimed" in page


def test_dvc_shows_the_metrics_and_plots(trained):
    study, _ = trained
    assert "photo.macro_f1" in study.run("dvc", "metrics", "show")
    plots = json.loads(study.run("dvc", "plots", "show", "--json"))["data"]
    assert {name.split("/")[2] for name in plots} == {"confusion", "f1"}
