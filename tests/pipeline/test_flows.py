"""`hexalens run`, with the Prefect server that it starts for itself."""

import re

import pytest

from hexalens.tracking.registry import Registry


def states(output):
    return dict(re.findall(r"Task run '(.+)' - Finished in state (\w+)", output))


def test_a_flow_and_dvc_leave_each_other_nothing_to_do_and_a_killed_stage_is_retried(study, until):
    run = study.start("hexalens", "run", "-S", "svm.C=0.05")
    until(lambda: study.at_work("svm"))[0].kill()
    until(lambda: study.at_work("evaluate"))
    refusal = study.run("hexalens", "promote", 1, fails=True)
    output = run.communicate()[0]

    assert run.returncode == 0, output
    assert "another run is working in this study" in refusal
    assert "Retry 1/2" in output
    ended = states(output)
    assert (ended["cams@resnet18.a1_in1k"], ended["svm"], len(ended)) == ("Cached", "Completed", 19)
    assert Registry(study.folder).find(2).run_id in output
    assert output.splitlines()[-1].startswith("This is version 2")
    assert study.json("reports/svm.json")["C"] == 0.05
    assert study.repro().stages == ["check"]


def test_a_second_dvc_run_is_refused_and_a_flow_queues(study, until):
    study.set({"evaluate.maps": 1})
    first = study.start("dvc", "repro")
    [stage, *_] = until(lambda: study.at_work("register"))
    stage.suspend()
    refusal = study.repro(fails=True)
    queued = study.start("hexalens", "run")
    next(line for line in queued.stdout if "Waiting for it to end" in line)
    stage.resume()

    assert re.search("another run is working|is busy", refusal)
    assert "This is version 1." in first.communicate()[0]
    ended = states(queued.communicate()[0])
    assert (first.returncode, queued.returncode) == (0, 0)
    assert [name for name, state in ended.items() if state != "Cached"] == ["check"]


def test_a_wrong_setting_changes_nothing_and_bad_data_are_not_retried(study):
    before = (study / "params.yaml").read_text()
    assert "did you mean svm.C" in study.run("hexalens", "run", "-S", "svm.c=1", fails=True)
    assert "greater than 0" in study.run("hexalens", "run", "--sweep", "svm.C=1,-1", fails=True)
    assert (study / "params.yaml").read_text() == before

    output = study.run("hexalens", "run", "-S", "data.classes=[beetle, wsap]", fails=True)
    assert "did you mean 'wasp'" in output[output.rindex("Error: ") :]
    assert "Retry 1/2" not in output
    assert "Traceback" not in output


@pytest.mark.slow
def test_a_sweep_registers_each_point_and_leaves_the_study_alone(study):
    kept = ("params.yaml", "dvc.lock", "model/manifest.json", "champion.dvc", "splits.csv")
    before = [(study / name).read_text() for name in kept]
    output = study.run("hexalens", "run", "--sweep", "answers.accept=0.5,0.7")

    registry = Registry(study.folder)
    tried = [registry.latest_run(v).data.params["answers.accept"] for v in registry.versions()]
    assert tried == ["0.95", "0.5", "0.7"]
    assert registry.aliases() == {"champion": 1, "challenger": 3}
    assert not re.search(r": [1-9]\d* to compute", output)
    assert [(study / name).read_text() for name in kept] == before
    assert study.repro().stages == ["check"]
