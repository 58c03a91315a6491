"""Every stage up to `evaluate` on a GPU, with random weights and without DVC or MLflow."""

import importlib
import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch

from hexalens.data.sample import FOLDER, write_sample
from hexalens.model.predictor import Model
from hexalens.params import read_params, set_params
from hexalens.profiles import DINO, RESNET
from hexalens.stages import STAGES

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

SHIPPED = Path(__file__).parents[2] / "params.yaml"


@pytest.fixture
def random_weights(monkeypatch):
    create = timm.create_model

    def seeded(name, pretrained, **options):
        torch.manual_seed(0)
        return create(name, **options | ({"init_values": 1.0} if "dinov2" in name else {}))

    monkeypatch.setattr(timm, "create_model", seeded)


@pytest.mark.usefixtures("random_weights")
@pytest.mark.parametrize(
    "settings",
    [
        {"finetune.view": RESNET, "finetune.epochs": 1},
        {"regions.mode": "pool", "cams.views": [DINO, RESNET], "cams.method": "ablationcam"},
        {"regions.mode": "mask", "select.net": True, "cams.method": "gradcam++"},
    ],
)
def test_a_model_trained_on_cuda_answers_alike_on_the_cpu(tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    write_sample(Path("data"), per_species=8, boxed=1)
    path = shutil.copyfile(SHIPPED, Path("params.yaml"))
    set_params(path, settings | {"device": "cuda", "split.duplicate_cosine": 1, "eam.epochs": 3})
    params = read_params(path)
    for name in STAGES[:-1]:
        for arguments in [[view] for view in params.cams.views] if name == "cams" else [[]]:
            importlib.import_module(f"hexalens.stages.{name}").run(params, *arguments)

    photo, sound = (min(Path("data", FOLDER).rglob(pattern)) for pattern in ("*.jpg", "*.wav"))
    for exact in (False, True):
        gpu, cpu = (
            Model(Path("model"), d).predict(photo, sound, exact=exact) for d in ("cuda", "cpu")
        )
        assert gpu.probabilities == pytest.approx(cpu.probabilities, abs=0.05)
        assert np.abs(gpu.photo_map - cpu.photo_map).mean() < 0.05
        assert np.abs(gpu.sound_map - cpu.sound_map).max() < 0.02
