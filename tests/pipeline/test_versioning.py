"""git and DVC carry a study to colleagues, and back in time."""

import shutil
from dataclasses import replace

import pytest

import hexalens
from hexalens.data.media import digest_of, visible_files
from hexalens.tracking.registry import Registry


def contents(folder):
    return {path.relative_to(folder): digest_of(path) for path in visible_files(folder)}


def test_a_clone_recomputes_nothing_and_shares_the_champion(study, tmp_path):
    study.run("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    study.set({"answers.accept": 0.5})
    assert "This is version 2. It is @champion" in study.repro()
    study.commit()
    study.run("dvc", "push")

    clone = replace(study, folder=tmp_path / "clone", store=tmp_path / "other store")
    clone.git("clone", study.folder, ".")
    clone.run("dvc", "pull")
    for folder in ("data", "work/cams", "model"):
        assert contents(clone / folder) == contents(study / folder)
    assert hexalens.load(clone.folder).name == "hexalens/2"
    output = clone.repro()
    assert (output.stages, output.computed.keys() - {"Checking views"}) == (
        ["check", "register"],
        set(),
    )
    assert Registry(clone.folder).aliases() == {"champion": 2}
    assert clone.git("status", "--porcelain") == ""

    study.run("hexalens", "promote", 1)
    study.commit()
    study.run("dvc", "push")
    clone.git("pull")
    clone.run("dvc", "pull")
    assert hexalens.load(clone.folder).manifest == hexalens.load(study.folder).manifest
    assert "pinned: it was chosen by hand" in clone.run("hexalens", "compare")
    assert hexalens.load(clone.folder).manifest == hexalens.load(study.folder).manifest


@pytest.mark.slow
def test_experiments_older_data_and_a_renamed_study(study, tmp_path):
    study.commit()
    data, model = contents(study / "data"), contents(study / "model")
    assert "experiments never promote" in study.run("dvc", "exp", "run", "-S", "svm.C=0.05")
    assert "0.05" in study.run("dvc", "metrics", "diff")
    assert Registry(study.folder).aliases() == {"champion": 1, "challenger": 2}

    shutil.rmtree(study / "data/photos/wasp")
    study.repro("ingest")
    study.commit()
    study.git("checkout", "HEAD~1")
    study.run("dvc", "checkout")
    assert (contents(study / "data"), contents(study / "model")) == (data, model)

    moved = replace(study, folder=study.folder.rename(tmp_path / "ünder a new name"))
    assert moved.repro().stages == ["check", "register"]
    registry = Registry(moved.folder)
    assert [registry.model_folder(v).is_relative_to(moved.folder) for v in registry.versions()] == [
        True,
        True,
    ]
    assert hexalens.load(moved.folder).name == "hexalens/1"
