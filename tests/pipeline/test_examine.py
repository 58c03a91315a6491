"""`hexalens examine`, and a fine-tuned view."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import hexalens
from hexalens.tracking.registry import Registry

RESNET = "resnet18.a1_in1k"


def table(study, name):
    [path] = (study / "reports/experiments").glob(f"{name}-test*.csv")
    return pd.read_csv(path).pivot(index="variant", columns="measure", values="value")


def test_experiments_reach_files_and_mlflow_and_are_not_worked_out_twice(study):
    asked = ("hexalens", "examine", "deletion", "sanity", "--most", 2)
    output = study.run(*asked)
    assert output.computed["Photos veiled by evidence"] == 12
    deletion = table(study, "deletion")
    assert deletion["gap"]["evidence"] > max(deletion["gap"]["random"], 0)
    assert table(study, "sanity")["rank_correlation"]["random SVM and backbones"] < 0.5

    registry = Registry(study.folder)
    parent = registry.latest_run(registry.find("@champion")).info
    nested = f"tags.mlflow.parentRunId = '{parent.run_id}' and run_name = 'deletion'"
    [run] = registry.client.search_runs([parent.experiment_id], nested)
    assert run.data.metrics["gap/centre_blob"] == deletion["gap"]["centre blob"]

    again = study.run("hexalens", "examine", "deletion", "heatmaps", "--most", 2, fails=True)
    assert not again.computed
    assert "heatmaps cannot run: it needs a model of photos, and boxes" in again
    study.set({"svm.C": 7})
    assert "run `dvc repro` first" in study.run(*asked, fails=True)


@pytest.mark.slow
def test_every_experiment_runs_on_the_sample(new_study):
    study = new_study()
    study.run("hexalens", "init", ".", "--profile", "fast")
    study.set({"cams.views": [RESNET, "vit_small_patch14_dinov2.lvd142m"], "eam.epochs": 2})
    study.repro()
    assert "(synthetic data)" in study.run("hexalens", "examine", "--most", 6, "--seeds", 1)
    assert len(list((study / "reports/experiments").glob("*-synthetic.csv"))) == 10
    sounds = table(study, "sound-deletion")["gap"]
    assert sounds["Integrated Gradients"] > sounds["random"] + 0.2
    methods = table(study, "cam-methods")["heat_in_masks"]
    assert methods["gradcam"] > methods["random"]
    moved = table(study, "stability").loc["fused"]
    assert 0 < moved["hue"] < moved["rotation"] < 0.5
    ablations = table(study, "ablations")
    assert ablations["R_gate"]["whole"] < ablations["R_gate"]["without R_gate"]
    assert ablations["accuracy"]["whole"] >= ablations["accuracy"]["the plain product"]


def test_a_fine_tuned_view_is_served_and_calibrated_on_photos_that_it_never_saw(study):
    study.set({"finetune.view": RESNET, "finetune.epochs": 1, "finetune.blocks": 1})
    assert study.repro("package").stages[:3] == ["check", "finetune", "svm"]
    held, photos = (
        np.load(study / "work/svm/held-out.npz"),
        pd.read_parquet(study / "work/photos.parquet"),
    )
    learnt = np.load(study / "work/finetune/learnt.npy")[: len(photos)]
    assert held["calibrates"].any()
    assert not (learnt & (held["calibrates"] | (photos["split"] == "val"))).any()

    model = hexalens.load(study / "model")
    weights = [
        model.manifest.files[f"photo/backbones/{RESNET}{end}.safetensors"] for end in ("", ".tuned")
    ]
    assert weights[0] != weights[1]
    row = np.flatnonzero(photos["split"] == "val")[0]
    served = model.predict(study / photos["path"].iloc[row])
    assert served.confidence == pytest.approx(softmax(held["logits"][row]).max(), abs=1e-4)
