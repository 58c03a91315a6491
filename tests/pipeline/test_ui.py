"""`hexalens ui`, as a person uses it in a browser."""

import re
import signal
from contextlib import suppress

import httpx
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from hexalens.orchestration.servers import free_port

expect.set_options(timeout=180_000)


@pytest.fixture
def ui(study):
    ports = free_port(), free_port()
    process = study.start("hexalens", "ui", "--prefect-port", ports[0], "--mlflow-port", ports[1])
    said = ""
    while "Ctrl-C" not in said:
        said += (line := process.stdout.readline())
        assert line, said
    family = psutil.Process(process.pid).children(recursive=True)
    yield process, *re.findall(r"http://[\d.:]+", said)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    for member in family:
        with suppress(psutil.NoSuchProcess):
            assert member.status() == psutil.STATUS_ZOMBIE


def start_run(page, prefect, flow, fill=lambda: None):
    """The id of a run started from its form.

    A busy server may turn the form down, which starts nothing. A person would then try again.
    """
    refusals = []
    while len(refusals) < 3:
        page.goto(f"{prefect}/deployments")
        page.get_by_role("row").filter(has_text=flow).get_by_role("link", name="study").click()
        page.wait_for_url("**/deployment/*")
        page.goto(page.url.partition("?")[0] + "/run")
        fill()
        with page.expect_response("**/create_flow_run") as created:
            page.get_by_role("button", name="Submit").click()
        if created.value.ok:
            return created.value.json()["id"]
        refusals.append((created.value.request.post_data, created.value.text()))
    pytest.fail(f"the form was refused: {refusals}")


def test_a_run_is_started_cancelled_resumed_and_found_in_mlflow(
    study, ui, page, until, addresses_of, look
):
    process, prefect, mlflow = ui

    def state(run):
        return httpx.get(f"{prefect}/api/flow_runs/{run}").json()["state_name"]

    def lower_c():
        page.get_by_role("tabpanel", name="float").get_by_role("spinbutton").fill("0.05")
        look(page, "form")

    def name_a_folder():
        add = page.get_by_role("button", name="Add item")
        add.click()
        # Until the new box is drawn, the form's first text box is another field's.
        page.get_by_role("group").filter(has=add).get_by_role("textbox").fill("data/photos/wasp")

    before = (study / "params.yaml").read_text()
    run = start_run(page, prefect, "train", lower_c)
    [stage, *_] = until(lambda: study.at_work("svm"))
    stage.suspend()
    page.goto(f"{prefect}/runs/flow-run/{run}")
    assert (study / "params.yaml").read_text() == before.replace("C: [3, 10, 30]", "C: 0.05")
    page.get_by_role("button", name="Open menu").click()
    page.get_by_role("menuitem", name="Cancel").click()
    page.get_by_role("button", name="Cancel Flow Run").click()
    until(lambda: state(run) == "Cancelled" and not study.at_work(""))

    run = start_run(page, prefect, "train")
    until(lambda: study.at_work("register"))
    assert addresses_of(process) == {"127.0.0.1"}
    until(lambda: state(run) == "Completed")
    page.goto(f"{prefect}/runs/flow-run/{run}")
    expect(page.get_by_text("Completed").first).to_be_visible()
    look(page, "run")
    page.get_by_role("tab", name="Task Runs").click()
    look(page, "tasks")
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("summary", exact=True).first.click()
    link = page.get_by_role("link", name="The run in MLflow").get_attribute("href")
    look(page, "summary")
    assert study.json("reports/svm.json")["C"] == 0.05

    page.goto(f"{mlflow}/#/models/hexalens")
    look(page, "versions")
    page.get_by_role("link", name="Version 2").click()
    page.get_by_role("link", name="version 2", exact=True).click()
    expect(page).to_have_url(link)
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("heatmaps", exact=True).click()
    page.get_by_text(re.compile(r"photo-01-")).first.click()
    page.wait_for_function("[...document.images].some(image => image.naturalWidth > 1000)")
    look(page, "heatmap")

    run = start_run(page, prefect, "predict", name_a_folder)
    until(lambda: state(run) == "Completed")
    assert (pd.read_csv(study / "predictions.csv")["label"] == "wasp").sum() == 10

    assert "is running for this study already" in study.run("hexalens", "ui", fails=True)
    assert httpx.get(f"{prefect}/api/health", headers={"Host": "example.org"}).status_code == 400
    foreign = httpx.get(f"{prefect}/api/health", headers={"Origin": "http://example.org"})
    assert "access-control-allow-origin" not in foreign.headers
