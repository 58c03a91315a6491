import re
import shutil

import pandas as pd
import pytest

import hexalens
from hexalens.tracking.registry import Registry


def runs(registry):
    experiment = registry.client.get_experiment_by_name("hexalens")
    return registry.client.search_runs([experiment.experiment_id])


def test_the_first_run_is_logged_whole_and_becomes_champion(trained):
    study, _ = trained
    registry = Registry(study.folder)
    [run] = runs(registry)
    assert registry.aliases() == {"champion": 1}
    assert run.data.params["regions.mode"] == "crop"
    carried = {"profile", "data_hash", "code_version", "photo_accuracy", "photo_latency_ms"}
    assert carried <= registry.find(1).tags.keys()
    assert 100 < run.data.metrics["size_mb"] < 200
    assert (
        run.data.metrics["photo_accuracy"]
        == study.json("reports/metrics.json")["photo"]["accuracy"]
    )
    assert len(run.data.tags["data_hash"]) == 32
    assert "report.html" in {a.path for a in registry.client.list_artifacts(run.info.run_id)}
    assert registry.client.list_artifacts(run.info.run_id, "heatmaps")


def test_a_copied_study_has_its_own_registry_and_no_second_version_of_a_model(trained, study):
    study.set({"evaluate.maps": 1})
    assert "This is version 1." in study.repro()
    registry = Registry(study.folder)
    assert (len(runs(registry)), len(runs(Registry(trained[0].folder)))) == (2, 1)
    [version] = registry.versions()
    assert registry.model_folder(version).is_relative_to(study.folder)


def test_a_champion_is_won_on_validation_and_can_be_pinned_compared_and_exported(
    study, add_photos, tmp_path
):
    add_photos(study / "data/photos", {"hopper": 10}, seed=1)
    said = study.repro()
    assert "This is version 2. It is @champion" in said
    new, old, files = map(int, re.search(r"photo (\d+) against (\d+) of (\d+)", said).groups())
    assert old < new <= files, "the class that version 1 lacks counts against it"
    assert new == round(study.json("reports/svm.json")["val_accuracy"] * files)
    assert "to compute" not in said[said.index("against the champion") :]
    assert "It is @champion" in (study / "reports/report.html").read_text()
    assert hexalens.load(study.folder).name == "hexalens/2"

    assert "not in the registry" in study.run("hexalens", "promote", 9, fails=True)
    study.run("hexalens", "promote", 1)
    study.set({"answers.accept": 0.5})
    said = study.repro()
    assert "version 3, now @challenger: the champion is pinned" in said
    assert "@champion stays version 1" in said
    assert hexalens.load(study.folder).name == "hexalens/1"

    compared = study.run("hexalens", "compare")
    assert re.search(r"answers\.accept +0\.95 +0\.95 +0\.5", compared)
    assert "svm.C" not in compared
    assert "The test sets differ: 2 inputs" in compared
    assert "95% interval" in compared
    assert "@champion is version 1, pinned" in compared

    study.run("hexalens", "export", "@challenger", tmp_path / "handed over")
    exported = hexalens.load(tmp_path / "handed over")
    assert exported.name == "hexalens/3"
    assert exported.predict(study / "data/photos/hopper/1-0.jpg").label == "hopper"
    assert "is not empty" in study.run("hexalens", "export", ".", "data", fails=True)


@pytest.mark.slow
def test_a_worse_model_or_a_subset_stays_challenger(study):
    beetles, wasps = study / "data/photos/beetle", study / "data/photos/wasp"
    sides = pd.read_parquet(study / "work/photos.parquet").set_index("path")["split"]
    for path in (study / path for path in sides.index[sides == "train"]):
        if other := {beetles: wasps, wasps: beetles}.get(path.parent):
            path.rename(other / f"mislabelled-{path.name}")
    assert "version 2, now @challenger: it did worse" in study.repro()
    assert re.search(r"Lost: .*beetle -\d", study.run("hexalens", "compare", 1, 2))

    study.set({"data.per_class": 1000, "answers.accept": 0.5})
    assert "a subset of the data never promotes" in study.repro()
    assert Registry(study.folder).aliases() == {"champion": 1, "challenger": 3}

    Registry(study.folder).client.set_registered_model_alias("hexalens", "champion", 2)
    assert hexalens.load(study.folder).name == "hexalens/2", "MLflow's own UI moves it so"


def test_a_deleted_store_is_filled_again(study):
    shutil.rmtree(study / "mlflow")
    assert study.repro().stages == ["check", "register"]
    assert Registry(study.folder).aliases() == {"champion": 1}
