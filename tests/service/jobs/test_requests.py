import csv
import json
import sys

import pytest
from fastapi.testclient import TestClient

from service.jobs.files import output_key
from tests.service.calls import refusal, upload_dataset, wfdb_files
from tests.synthetic import synthetic_signal


@pytest.fixture
def dataset(client, finish, tmp_path):
    return upload_dataset(client, finish, tmp_path, 5)


def test_what_cannot_work_is_refused_before_it_is_queued(client, dataset):
    train = {"kind": "train", "dataset": dataset, "name": "mine"}
    for change, status, code, cause in [
        ({"kind": "fit"}, 422, "invalid_request", "'train'"),
        ({"dataset": "nothing"}, 404, "unknown_dataset", "dataset"),
        ({"label_set": "nothing"}, 404, "unknown_label_set", "label set"),
        ({"method": "sgd"}, 422, "unknown_method", "ccmln"),
        ({"rule_set": "cardiology@9"}, 404, "unknown_rule_set", "no version 9"),
        ({"init": "nothing"}, 404, "unknown_model", "starter"),
        ({"method": "dost", "rule_set": "none"}, 422, "no_binding_rules", "rule"),
        ({"epochs": 0}, 422, "bad_option", "epochs"),
        ({"epoch": 3}, 422, "invalid_request", "epoch"),
        ({"name": "mine@2"}, 422, "invalid_request", "letters"),
        ({"name": "none"}, 422, "invalid_request", "reserved"),
    ]:
        response = client.post("/v1/jobs", json={**train, **change})
        assert refusal(response) == (status, code)
        assert cause in response.json()["detail"]
    for kind in ("predict", "evaluate"):
        response = client.post("/v1/jobs", json={"kind": kind, "dataset": dataset, "model": "nothing"})
        assert refusal(response) == (404, "unknown_model")
    assert [job["kind"] for job in client.get("/v1/jobs").json()["items"]] == ["import"]


@pytest.mark.embedded  # elsewhere the workers are installs of their own
def test_an_install_without_torch_refuses_to_train(client, dataset, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    response = client.post("/v1/jobs", json={"kind": "train", "dataset": dataset, "name": "mine"})
    assert refusal(response) == (422, "training_not_installed")


def test_a_job_keeps_the_records_and_versions_of_its_submission(client, finish, dataset, recording):
    submitted = client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset})
    results = f"/v1/jobs/{submitted.json()['id']}/results"
    assert refusal(client.get(results)) == (409, "job_not_succeeded")
    assert refusal(client.delete(f"/v1/datasets/{dataset}")) == (409, "dataset_in_use")
    finish(client.post(f"/v1/datasets/{dataset}/files", files=recording))
    client.put("/v1/defaults/ecg", json={"rule_set": "none"})
    result = finish(submitted)["result"]
    assert (result["records"], result["rule_set"], result["results"]) == (5, "cardiology@1", results)


def test_results_that_cannot_be_read_are_an_error_and_not_an_empty_file(client, finish, dataset, backend):
    job = finish(client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}))
    backend.blobs.delete(output_key(job["id"]))
    caller = TestClient(client.app, headers=client.headers, raise_server_exceptions=False)
    assert refusal(caller.get(job["result"]["results"])) == (500, "internal_error")


def test_predictions_come_in_both_formats_and_go_with_their_dataset(
    client, finish, dataset, tmp_path, backend
):
    too_short = wfdb_files(tmp_path, synthetic_signal(duration_s=2))
    finish(client.post(f"/v1/datasets/{dataset}/files", files=too_short))
    result = finish(client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}))["result"]
    lines = [json.loads(line) for line in client.get(result["results"]).text.splitlines()]
    table = client.get(result["results"], params={"format": "csv"})
    rows = list(csv.DictReader(table.content.decode("utf-8-sig").splitlines()))
    assert [line["record"] for line in lines] == [row["record"] for row in rows]
    assert [line["probabilities"]["AF"] for line in lines[:5]] == [float(row["p_AF"]) for row in rows[:5]]
    assert result["refused"] == {lines[5]["code"]: 1}
    assert sum(result["findings"].values()) == sum(len(line["findings"]) for line in lines[:5])

    assert client.delete(f"/v1/datasets/{dataset}").status_code == 204
    assert refusal(client.get(result["results"])) == (404, "no_results")
    assert backend.blobs.keys("outputs") == []


def test_a_failed_training_job_leaves_no_model(client, finish, dataset, backend):
    table = "record,labels,split\nr00000,SB,train\nr00001,NSR,val\n"
    label_set = client.post(f"/v1/datasets/{dataset}/label-sets", files={"file": ("t.csv", table)}).json()[
        "id"
    ]
    request = {"kind": "train", "dataset": dataset, "name": "mine", "label_set": label_set}
    job = finish(client.post("/v1/jobs", json=request))
    assert (job["status"], job["error"]["code"]) == ("failed", "too_few_records")
    assert refusal(client.get("/v1/models/mine")) == (404, "unknown_model")
    assert backend.blobs.keys(f"outputs/{job['id']}") == []
