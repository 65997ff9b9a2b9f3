"""What the MLflow UI shows of a workspace that was cloned with git, run and promoted."""

import getpass
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
from mlflow.models import Model

from rcc.ops.registry.versions import Registry
from rcc.ops.tracking import DESCRIPTION, numbers
from tests.conftest import need_chromium
from tests.workspace.conftest import Workspace, free_port, wait_until


def store_of(workspace):
    registry = Registry.open(workspace.root)
    runs = registry.client.search_runs([registry.tracker.experiment_id()])
    return registry, {run.info.run_name: run for run in runs}


def table(registry, run, name):
    stored = json.loads(
        registry.download(f"{run.info.artifact_uri}/tables/{name}.json").read_text()
    )
    return [dict(zip(stored["columns"], row, strict=True)) for row in stored["data"]]


def test_a_clone_that_brings_the_tuned_settings_still_searches(copy, tmp_path):
    copy.run("git", "add", ".")
    copy.run("git", "commit", "-m", "Train")
    copy.run("git", "clone", ".", tmp_path / "clone")
    clone = Workspace(tmp_path / "clone", copy.environment)
    assert (clone.root / "results/rcc/tuned.json").exists() and (clone.root / "dvc.lock").exists()
    shutil.copytree(copy.root / ".dvc/cache", clone.root / ".dvc/cache")
    assert "tune@rcc" in clone.repro("tune@rcc")
    assert set(store_of(clone)[1]) == {"tune rcc", "rcc trial 1", "rcc trial 2"}


def test_a_run_has_a_few_metrics_and_the_rest_in_tables(trained):
    registry, runs = store_of(trained)
    assert DESCRIPTION in registry.client.get_experiment_by_name("rcc").tags
    for run in runs.values():
        assert 3 <= len(run.data.metrics) <= 13
        assert len(run.data.params) <= 30
        assert run.data.tags[DESCRIPTION].endswith(".") and run.inputs.dataset_inputs
    figures = numbers(json.loads((trained.root / "results/hybrid/metrics.json").read_text()))
    assert trained.version("champion")["metrics"] == figures
    rows = table(registry, runs["hybrid"], "figures")
    tabled = {f"{row['set']}.{row['figure']}": row["value"] for row in rows}
    assert tabled | {"transductive": 0} == figures and len(tabled) > 100


def test_a_run_lasts_as_long_as_its_training(trained):
    run = store_of(trained)[1]["hybrid"]
    saved = (trained.root / "models/hybrid/manifest.json").stat().st_mtime
    scored = (trained.root / "results/hybrid/metrics.json").stat().st_mtime
    assert run.info.start_time < 1000 * saved <= run.info.end_time + 1 < 1000 * scored


def test_the_logged_model_has_its_version_metrics_example_and_fields(trained):
    registry, runs = store_of(trained)
    version = registry.resolve("models:/rcc@champion")
    logged = registry.client.get_logged_model(version.source.removeprefix("models:/"))
    assert json.loads(logged.tags["mlflow.modelVersions"]) == [{"name": "rcc", "version": 2}]
    assert {m.key: m.value for m in logged.metrics} == runs["hybrid"].data.metrics
    datasets = {(d.dataset.name, d.dataset.digest) for d in runs["hybrid"].inputs.dataset_inputs}
    for metric in logged.metrics:
        assert (metric.dataset_name, metric.dataset_digest) in datasets
        assert metric.dataset_name.endswith(metric.key.partition(".")[0])
    folder = registry.files(version)
    example = json.loads((folder / "serving_input_example.json").read_text())
    (answer,) = trained.served(example["inputs"])
    assert Model.load(folder).signature.outputs.input_names() == list(answer)
    assert answer["verdict"] != "invalid"


def test_versions_tell_of_a_promotion_and_a_rollback(copy):
    copy.json("promote", "--version", 1, "--force", "--reason", "a <b>drill</b>")
    copy.json("rollback")
    registry, _ = store_of(copy)
    for version in registry.versions("rcc"):
        assert version.description.count("**Promotion.**") == 1
        assert "promoted version 1 in place of version 2" in version.description
        assert "rolled back to version 2 in place of version 1" in version.description
        assert "drill" in version.description and "<b>" not in version.description
        assert "trained on 1,000 simulated pairs" in version.description


def test_a_lost_file_of_figures_fails_a_gate_and_is_still_listed(copy):
    registry, runs = store_of(copy)
    registry.download(f"{runs['rcc'].info.artifact_uri}/metrics.json").unlink()
    assert copy.json("models")[0]["metrics"] == runs["rcc"].data.metrics
    refusal = copy.run("rcc-causal", "promote", "--version", 1, code=1)
    assert "its scores can be read" in refusal.splitlines()[-1]


@pytest.fixture
def printed_address(trained):
    command = ("rcc-causal", "ui", "--port", free_port())
    with trained.running(*command, stdout=subprocess.PIPE, text=True) as ui:
        address = next(word for line in ui.stdout for word in line.split() if "://" in word)
        wait_until(lambda: httpx.get(address, trust_env=False).is_success)
        yield address


def test_the_printed_address_leads_to_trials_comparison_and_champion(printed_address, tmp_path):
    chromium = need_chromium()
    from playwright.sync_api import expect, sync_playwright

    pictures = Path(os.environ.get("RCC_SCREENSHOTS", tmp_path))
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_loopback])
        page = browser.new_page(viewport={"width": 1900, "height": 1100})
        page.set_default_timeout(60_000)
        # The registry greets a first visit with a notice.
        page.add_locator_handler(page.get_by_role("dialog"), lambda notice: notice.press("Escape"))

        def link(name):
            return page.get_by_role("link", name=name, exact=True).first

        def shows(screen, *texts):
            for text in texts:
                expect(page.get_by_text(text).first).to_be_attached(timeout=60_000)
            page.screenshot(path=pictures / f"{screen}.png")

        page.goto(printed_address)
        shows("runs", "tune hybrid", "pairs corpus, train")
        link("tune rcc").click()
        shows("search", "The winner is", "validation.gain_over_defaults")
        link("rcc trial 2").click()
        shows("trial", "Its tryout trained on", "validation.log_loss")

        page.goto(printed_address)
        for learner in ("hybrid", "rcc"):
            row = page.get_by_role("row").filter(has=link(learner))
            row.get_by_role("checkbox", name="toggle row selection").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        shows("comparison", "Comparing 2 Runs", "feature_seed", "test.calibration_error")
        assert page.get_by_text("accuracy_by_family").count() == 0

        page.goto(printed_address)
        link("Model registry").click()
        link("Version 2").click()
        story = re.compile(rf"{re.escape(getpass.getuser())} promoted version 2 on .* passed all")
        shows("champion", "champion", story, "trained on 1,000 simulated pairs", "feature seed 0")
        page.locator("a[href*='/models/m-']").first.click()
        shows("logged-model", "About this logged model", "Metrics (6)", "pairs corpus, test")
        assert page.get_by_text("Not registered").count() == 0
