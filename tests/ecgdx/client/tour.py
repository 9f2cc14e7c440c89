"""Every call of the Client, once, on a fresh server. OpenAPI's examples are recorded from it."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import ecgdx
from tests.synthetic import write_dataset

RULES = "af-is-not-sinus: AF -> not (NSR or SB)\n"


def take_tour(client, folder):
    """`folder / "imports"` must be one of the server's import roots."""
    table = write_dataset(folder / "imports", 30).rename(folder / "labels.csv")
    table.write_text(table.read_text().replace("r00001,NSR", "r00001,AF;NSR"))
    _diagnoses(client, folder / "imports/r00001.hea")
    dataset = _datasets(client, folder, table)
    _rules(client, dataset, folder)
    _models(client, folder)
    _jobs(client, dataset, folder)
    _keys(client)
    client.datasets.delete_recording(dataset, "r00000")
    assert client.datasets.get(dataset).recordings == 29
    client.datasets.delete(dataset)
    assert list(client.datasets.list()) == []


def _diagnoses(client, header):
    diagnosis = client.diagnose(header, reference="order-4711", keep=True)
    assert diagnosis.findings == ecgdx.load_model().diagnose(header).findings
    assert list(client.kept_diagnoses()) == [client.kept_diagnosis(diagnosis.id)] == [diagnosis]
    client.delete_diagnosis(diagnosis.id)
    with pytest.raises(ecgdx.ApiError) as refusal:
        client.kept_diagnosis(diagnosis.id)
    assert (refusal.value.status, refusal.value.code) == (404, "unknown_diagnosis")
    assert json.loads(client.report(header, "fhir"))["resourceType"] == "Bundle"
    assert client.capabilities()["methods"]


def _datasets(client, folder, table):
    datasets = client.datasets
    id = datasets.create("ward 7").id
    [job] = datasets.upload(id, folder / "imports")
    assert job.result["recordings"] == 30
    assert client.jobs.wait(datasets.import_folder(id, str(folder / "imports"))).result["recordings"] == 30
    assert [one.name for one in datasets.list()] == ["ward 7"]
    assert datasets.get(id).recordings == len(list(datasets.recordings(id))) == 30
    assert datasets.look_up(id, ["r00002.hea"])[0]["record"] == "r00002"
    assert datasets.trace(id, "r00002").startswith(b"<svg")
    assert "TInv" in datasets.try_labels(id, table)["labels"]
    labels = datasets.add_labels(id, table, name="first")
    assert datasets.label_set(id, "first").id == labels.id == next(datasets.label_sets(id)).id
    assert datasets.report(id)["label_set"]["records"] == 30
    assert "r00029" in datasets.export_labels(id, "first", folder / "out.csv").read_text()
    return id


def _rules(client, dataset, folder):
    rules = client.rule_sets
    assert rules.check(RULES)["rules"] == 1
    assert rules.preview(RULES, dataset=dataset)["label_set"]["contradicted"] == 1
    assert rules.diff(RULES, "cardiology")["newly_allowed"]
    assert rules.suggest(dataset)["records"]
    assert "STach" in rules.exclusions(RULES, exclude=("SB", "STach"))["text"]
    assert rules.save("cardiology", RULES, "Fewer rules").active_version == 1
    assert rules.activate("cardiology", 2).reference == rules.get("cardiology").reference == "cardiology@2"
    assert rules.export("cardiology", folder / "out.rules").read_text() == RULES
    assert [version.version for version in rules.versions("cardiology")] == [2, 1]
    assert next(rules.history("cardiology")).previous_version == 1
    assert "cardiology" in [series.name for series in rules.list()]


def _models(client, folder):
    models, points = client.models, {"AF": {"threshold": 0.3}}
    assert models.upload("mine", models.download("starter", folder / "bundle.zip")).reference == "mine@1"
    assert models.curves("mine", "AF")["positives"]
    assert models.preview_operating_points("mine", points)["thresholds"]["AF"] == 0.3
    assert models.set_operating_points("mine", points).version == 2
    models.activate("mine", 2, "Finds more AF")
    assert models.get("mine").card["thresholds"]["AF"] == 0.3
    assert (
        len(list(models.versions("mine")))
        == len(list(models.history("mine")))
        == len(list(models.list()))
        == 2
    )
    assert models.set_defaults(model="mine") in models.defaults()


def _jobs(client, dataset, folder):
    jobs, audits = client.jobs, client.audits
    audit = jobs.submit("audit", dataset, folds=2, epochs=1)
    experiment = jobs.submit(
        "experiment", dataset, methods=["bce"], epochs=1, task_options={"preset": "quick"}
    )
    predict = jobs.submit("predict", dataset)
    with pytest.raises(ecgdx.JobFailed, match="cancelled"):
        jobs.wait(jobs.cancel(jobs.train(dataset, "mine", method="dost").id))
    with pytest.raises(TimeoutError):
        jobs.wait(audit, timeout_s=0)
    for job in (audit, experiment, predict):
        jobs.wait(job)
    assert len(Path(jobs.download_results(predict.id, folder / "out.jsonl")).read_text().splitlines()) == 30
    assert "bce" in jobs.download_experiment_file(experiment.id, "table.md", folder / "table.md").read_text()
    assert [job.id for job in jobs.list(kind="predict")] == [predict.id]
    assert list(jobs.logs(predict.id))
    assert len(list(jobs.workers())) == 1

    [entry] = (entry for entry in audits.entries(audit.id) if entry.record == "r00001")
    audits.judge(audit.id, entry.rank, "accepted")
    assert "r00001" in audits.export(audit.id, folder / "audit.csv").read_text()
    assert audits.accept(audit.id, "corrected", "accepted").corrected == 1
    assert client.datasets.compare_labels(dataset, "first", "corrected")["disagreements"]["count"] == 1


def _keys(client):
    issued = client.keys.create("ward 7", ["diagnose"], datetime.now(UTC) + timedelta(days=90))
    assert client.keys.current().roles == ["admin"]
    client.keys.revoke(issued.id)
    assert [key.name for key in client.keys.list() if key.revoked_at] == ["ward 7"]
    assert next(client.keys.trail()).action == "key.revoked"
