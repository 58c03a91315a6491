import json
from dataclasses import asdict

import numpy as np
import pytest
import torch
from safetensors.torch import load, save

from hexalens.checkpoint import Run
from hexalens.fusion import training
from hexalens.fusion.net import FusionConfig, FusionNet
from hexalens.fusion.validation import Validation

BRIEF = {"epochs": 3, "rows_per_epoch": 16}


def same_weights(first, second):
    return save(first.state_dict()) == save(second.state_dict())


def test_the_decoders_reproduce_the_exact_maps_of_unseen_inputs(trained):
    best = trained.curves[trained.best_epoch]
    assert best["val/correlation_v"] > 0.8
    assert best["val/correlation_a"] > 0.8
    assert {name: maps.shape for name, maps in trained.examples.items()} == dict.fromkeys(
        ["H_v", "H_v_decoded", "H_a", "H_a_decoded", "G", "H_c", "M_c"], (4, 64, 64)
    )


@pytest.mark.parametrize("loss", ["L_total", "L_align", "R_gate", "L_contrastive", "L_class_a"])
def test_training_lowers_the_loss(trained, loss):
    assert trained.curves[-1][f"train/{loss}"] < trained.curves[0][f"train/{loss}"]


def test_the_net_is_rebuilt_from_json_and_safetensors(trained):
    config = FusionConfig.from_json(json.loads(json.dumps(asdict(trained.net.config))))
    net = FusionNet(config)
    net.load_state_dict(load(save(trained.net.state_dict())))
    assert config == trained.net.config
    assert same_weights(net, trained.net)


def test_a_killed_run_resumes_to_the_same_weights(study, tmp_path, monkeypatch, capsys):
    whole, write = study.fit(tmp_path / "whole", **BRIEF), Run.save

    def write_and_die(run, path):
        write(run, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Run, "save", write_and_die)
        with pytest.raises(KeyboardInterrupt):
            study.fit(tmp_path / "killed", **BRIEF)
    resumed = study.fit(tmp_path / "killed", **BRIEF)
    assert "Resuming after epoch 1" in capsys.readouterr().err
    assert resumed.curves == whole.curves
    assert same_weights(resumed.net, whole.net)


def test_a_damaged_or_foreign_checkpoint_is_not_resumed(make_study, tmp_path, capsys):
    study, path, one = make_study(), tmp_path / "checkpoint", BRIEF | {"epochs": 1}
    path.write_bytes(b"not a checkpoint")
    study.fit(path, **one)
    study.fit(path, **one, mu1=0.5)
    study.train.tokens[3] += 1
    study.fit(path, **one, mu1=0.5)
    assert "Resuming" not in capsys.readouterr().err


def test_it_stops_early_and_keeps_the_best_epoch(study, tmp_path, monkeypatch):
    losses, weights = iter([3, 1, 2, 2, 0]), []

    def validate(net, *_):
        weights.append(net.projection.weight.detach().clone())
        return Validation({"stopping": next(losses)}, 0.0)

    monkeypatch.setattr(training, "validate", validate)
    result = study.fit(tmp_path / "checkpoint", epochs=9, patience=2, rows_per_epoch=8)
    assert (len(result.curves), result.best_epoch) == (4, 1)
    assert torch.equal(result.net.projection.weight, weights[1])


@pytest.mark.parametrize(
    ("photo_species", "held_out", "maps"),
    [
        ([], 1, {"H_a"}),
        ([], 0, {"H_a"}),
        ([6, 7], 1, {"H_a", "H_v"}),
        ([0, 7], 0, {"H_a", "H_v", "G"}),
    ],
    ids=["sounds only", "no validation", "no class has both", "one class has both"],
)
def test_any_mix_of_modalities_trains(make_study, tmp_path, photo_species, held_out, maps):
    result = make_study(photo_species, held_out).fit(tmp_path / "checkpoint", **BRIEF)
    assert set(result.examples) & {"H_a", "H_v", "G"} == maps
    assert hasattr(result.net, "photo") == bool(photo_species)
    assert np.isfinite([value for epoch in result.curves for value in epoch.values()]).all()
    assert result.net.residual_weight == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_trains_as_the_cpu_does(study, tmp_path):
    cpu, cuda = (study.fit(tmp_path / name, name, **BRIEF) for name in ("cpu", "cuda"))
    assert cuda.curves[0] == pytest.approx(cpu.curves[0], rel=0.05, abs=0.02)
    assert study.fit(tmp_path / "cuda", "cuda", **BRIEF).curves == cuda.curves
