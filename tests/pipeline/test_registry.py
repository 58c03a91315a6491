import shutil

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
    assert (
        run.data.metrics["photo_accuracy"]
        == study.json("reports/metrics.json")["photo"]["accuracy"]
    )
    assert len(run.data.tags["data_hash"]) == 32
    assert "report.html" in {a.path for a in registry.client.list_artifacts(run.info.run_id)}
    assert registry.client.list_artifacts(run.info.run_id, "heatmaps")


def test_a_copied_study_has_its_own_registry_and_no_second_version_of_a_model(trained, study):
    study.set({"evaluate.maps": 1})
    assert "already version 1" in study.repro()
    registry = Registry(study.folder)
    assert (len(runs(registry)), len(runs(Registry(trained[0].folder)))) == (2, 1)
    [version] = registry.versions()
    assert registry.model_folder(version).is_relative_to(study.folder)


def test_promoting_changes_the_model_that_the_study_answers_with(study):
    study.set({"answers.accept": 0.5})
    assert "until you run `hexalens promote 2`" in study.repro()
    assert hexalens.load(study.folder).name == "hexalens/1"
    assert "not in the registry" in study.run("hexalens", "promote", 3, fails=True)
    study.run("hexalens", "promote", 2)
    assert hexalens.load(study.folder).name == "hexalens/2"


def test_a_deleted_store_is_filled_again(study):
    shutil.rmtree(study / "mlflow")
    assert study.repro().stages == ["check", "register"]
    assert Registry(study.folder).aliases() == {"champion": 1}
