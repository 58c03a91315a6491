"""A `fast` study of files as people keep them, and its ONNX model through every way in."""

import base64
import io
import resource
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import httpx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hexalens
from hexalens.data.drawings import draw_insect
from hexalens.data.media import digest_of, visible_files
from hexalens.params import read_params
from hexalens.profiles import PROFILES
from hexalens.stages.files import PARAMS, feature_blocks

WASP = "data/photos/wasp/0-0.jpg"


@pytest.fixture(scope="module")
def fast(trained, add_photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fast")
    study, own = trained[0].copy(folder), folder / "Käfer 2025"
    add_photos(own, {"beetle": 8, "wasp": 8, "hopper": 1}, seed=1)
    (own / "wasp").rename(own / "WASP_")
    for litter in (".DS_Store", "beetle/._1-0.jpg", "beetle/Thumbs.db", "__MACOSX/beetle/a.jpg"):
        (own / litter).parent.mkdir(parents=True, exist_ok=True)
        (own / litter).write_text("litter")
    (own / "beetle/empty.JPG").touch()
    Image.open(own / "WASP_/1-0.jpg").crop((6, 6, 314, 250)).save(own / "beetle/copy.PNG")

    before = list(map(digest_of, visible_files(own)))
    study.run("hexalens", "add", own)
    (study / "data/leave-out.csv").write_text("file\nbeetle/1-7.jpg\n")
    study.set(PROFILES["fast"] | {"augment.extra": 0, "split.val": 0.2, "evaluate.gallery": 2})
    study.repro()
    study.run("hexalens", "promote", 2)
    assert list(map(digest_of, visible_files(own))) == before
    return study


@pytest.fixture(scope="module")
def model(fast):
    return hexalens.load(fast.folder)


def test_untidy_folders_train_and_the_audit_finds_the_copy(fast, model):
    assert model.classes == ["=moth <b>", "beetle", "hopper", "wasp"]
    skipped = pd.read_csv(fast / "reports/skipped.csv")["file"]
    assert [name.rpartition("/")[2] for name in skipped] == ["empty.JPG", "cut.jpg"]
    assert len(pd.read_parquet(fast / "work/manifest.parquet")) == 30 + 17 + 1 - 1

    audit = pd.read_csv(fast / "reports/audit.csv").set_index("finding")
    copy = audit.loc["copy with another label"]
    assert {name.rpartition("/")[2] for name in copy[["file", "other_file"]]} == {
        "copy.PNG",
        "1-0.jpg",
    }
    assert copy["split"] == copy["other_split"]
    assert "hopper" in set(audit.loc["class too small to score", "label"])
    assert "Copy with another label: 1 file" in (fast / "reports/report.html").read_text()


def test_the_model_is_one_int8_graph_that_sees_what_training_saw(fast, model):
    assert model.manifest.photo.runtime == "onnx int8"
    assert [path.name for path in (model.folder / "photo").iterdir()] == ["model.onnx"]
    path = pd.read_parquet(fast / "work/shots.parquet")["path"][0]
    [sight] = model.photo.look([Image.open(fast / path)], explainable=False)
    with chdir(fast.folder):
        arrays = [fast / file for file in feature_blocks(read_params(PARAMS))]
    trained_on = np.concatenate([np.load(file)[0] for file in arrays])
    assert np.corrcoef(sight["features"], trained_on)[0, 1] > 0.97


def test_one_picture_gives_one_answer_and_map_in_each_form(model, tmp_path):
    photo, mask = draw_insect(3, np.random.default_rng(7))
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    photo.convert("CMYK").save(tmp_path / "print.JPG", quality=98)
    photo.convert("RGBA").save(tmp_path / "tiff.jpg", "TIFF")
    photo.resize((3200, 2560)).save(tmp_path / "large.jpg", quality=95)
    for path in visible_files(tmp_path):
        answer = model.predict(path)
        heat = answer.photo_map
        insect = np.asarray(mask.resize(heat.shape[::-1])) > 0
        assert answer.label == "wasp"
        assert heat[insect].mean() > 3 * heat[~insect].mean()


def test_predicting_imports_no_torch_and_nothing_of_the_pipeline(fast, tmp_path):
    script = (
        "import atexit, sys; from hexalens.cli import main\n"
        "heavy = {'torch', 'mlflow', 'dvc', 'prefect', 'pandas'}\n"
        "atexit.register(lambda: print('imported', sorted(heavy & sys.modules.keys()))); main()"
    )
    said = fast.run(sys.executable, "-c", script, "predict", WASP, "--heatmaps", tmp_path / "maps")
    assert ",wasp," in said
    assert "imported []" in said


@pytest.mark.parametrize("how", ["killed", "full disk"])
def test_a_run_that_is_cut_short_resumes_to_the_same_file(fast, tmp_path, until, how):
    command, out = ("hexalens", "predict", "data/photos/wasp", "data/photos/beetle"), tmp_path / "a"
    if how == "killed":
        with fast.start(*command, "--out", out) as run:
            until(lambda: out.exists() and out.read_text().count("\n") > 3)
            run.kill()
    else:
        room = (resource.RLIMIT_FSIZE, (1000, 1000))
        limited = ("env", "PYTHONDONTWRITEBYTECODE=1", *command)  # Or it caches half a module.
        run = fast.start(*limited, "--out", out, preexec_fn=lambda: resource.setrlimit(*room))
        assert "Traceback" not in run.communicate()[0]
    assert "other inputs" in fast.run(*command[:-1], "--out", out, fails=True)
    assert "Resuming after" in fast.run(*command, "--out", out)
    # Without standard error, whose lines of progress come between the rows on a slow machine.
    whole = fast.start(*command, "--device", "cpu", stderr=None)
    assert whole.communicate()[0] == out.read_text()


def test_a_trap_photos_boxes_are_counted_by_site_and_day_and_can_be_trained_on(fast, tmp_path):
    trap = Image.new("RGB", (640, 256))
    trap.paste(draw_insect(3, np.random.default_rng(70))[0])
    trap.paste(draw_insect(2, np.random.default_rng(71))[0], (320, 0))
    trap.save(tmp_path / "20250601_220000.png")
    lines = ["photo,Site,xmin,ymin,xmax,ymax", "gone.jpg,=moor,,,,"]
    lines += [f"20250601_220000.png,=moor,{left},0,{left + 320},256" for left in (0, 320)]
    (tmp_path / "traps.csv").write_text("\n".join(lines))
    results = [f"--{name}={tmp_path / name}.csv" for name in ("out", "summary")]
    fast.run("hexalens", "predict", tmp_path / "traps.csv", *results, "--species", "wasp,beetle")
    assert pd.read_csv(tmp_path / "summary.csv", na_filter=False).to_numpy().tolist() == [
        ["'=moor", "", "error", "", 1, "hexalens/2"],
        ["'=moor", "2025-06-01", "named", "beetle", 1, "hexalens/2"],
        ["'=moor", "2025-06-01", "named", "wasp", 1, "hexalens/2"],
    ]

    study = fast.copy(tmp_path)
    study.run("hexalens", "add", tmp_path / "out.csv")
    study.repro("split")
    boxed = pd.read_parquet(study / "work/rows.parquet").query("box != ''")
    assert (boxed["label"].tolist(), boxed["cluster"].nunique()) == (["wasp", "beetle"], 1)
    one, other = np.load(study / "work/embeddings.npy")[boxed.index]
    assert np.corrcoef(one, other)[0, 1] < 0.9
    shutil.rmtree(study.folder)


def test_mlflow_serves_it_without_torch(fast, model, ask_mlflow_server):
    photos = [base64.b64encode((fast / WASP).read_bytes()).decode(), str(fast / WASP), None]
    table = ask_mlflow_server(fast, pd.DataFrame({"photo": photos}))
    assert table["confidence"].tolist() == [model.predict(fast / WASP).confidence, 0, 0]
    assert table["error"].map(bool).tolist() == [False, True, True]
    assert "torch" not in table["needs"][0]


def test_rest_gives_each_client_its_own_answer_and_takes_only_uploads(
    fast, model, serving, addresses_of
):
    paths = sorted(fast.folder.glob("data/photos/*/0-[0-3].jpg"))
    expected = [model.predict(path).confidence for path in paths]
    with serving(fast, "--max-mb", 1) as (server, address):

        def post(page="predict", **options):
            return httpx.post(f"{address}/{page}", timeout=60, **options)

        with ThreadPoolExecutor(8) as clients:
            replies = clients.map(lambda path: post(files={"photo": path.read_bytes()}), paths)
            assert [reply.json()["confidence"] for reply in replies] == expected
        files = [("files", ("../a.jpg", paths[0].read_bytes())), ("files", ("a.wav", b"x"))]
        first, second = post("predict/batch?heatmaps=true", files=files).json()
        assert Image.open(io.BytesIO(base64.b64decode(first["photo_heatmap"]))).size == (320, 256)
        assert second["error"] == "this model was not trained on sounds"

        assert post(data={"photo": str(paths[0])}).status_code == 422
        assert post(files={"photo": str(paths[0]).encode()}).json()["error"] == "not a photo"
        assert post(files={"photo": bytes(1_000_001)}).status_code == 413
        assert addresses_of(server) == {"127.0.0.1"}
