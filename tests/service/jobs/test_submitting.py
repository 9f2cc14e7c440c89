"""Sending a request twice, a job that nobody can take, and a job that is split."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from service.jobs.runner import run_job
from service.jobs.sweeper import sweep
from service.worker import Shift
from tests.service.calls import refusal, upload_dataset


@pytest.fixture
def dataset(client, finish, tmp_path):
    return upload_dataset(client, finish, tmp_path, 11)


def test_a_request_sent_many_times_at_once_makes_one_job(client, dataset, key_with):
    request, once = {"kind": "predict", "dataset": dataset}, {"Idempotency-Key": "Jane Doe"}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: client.post("/v1/jobs", json=request, headers=once), range(8)))
    [(status, id)] = {(answer.status_code, answer.json()["id"]) for answer in answers}
    assert (status, client.get("/v1/jobs?kind=predict").json()["total"]) == (202, 1)
    other = client.post("/v1/jobs", json=request | {"rule_set": "none"}, headers=once)
    assert refusal(other) == (422, "idempotency_key_reused")
    assert client.post("/v1/jobs", json=request, headers=once | key_with("train")).json()["id"] != id


def test_an_upload_sent_again_gets_the_first_job_unless_its_content_differs(
    client, backend, finish, recording
):
    path = f"/v1/datasets/{client.post('/v1/datasets', json={'name': 'a', 'task': 'ecg'}).json()['id']}/files"
    once = {"Idempotency-Key": "one"}
    job = finish(client.post(path, files=recording, headers=once))
    again = client.post(path, files=recording, headers=once).json()
    assert (again["id"], again["status"], again["result"]["recordings"]) == (job["id"], "succeeded", 1)
    changed = [recording[0], ("files", ("ecg.dat", recording[1][1][1][::-1]))]
    assert refusal(client.post(path, files=changed, headers=once)) == (422, "idempotency_key_reused")
    assert backend.blobs.keys("scratch") == []


def test_a_job_says_what_worker_it_lacks_and_no_other_takes_it(client, backend, dataset):
    id = client.post("/v1/jobs", json={"kind": "train", "dataset": dataset, "name": "mine"}).json()["id"]

    def waiting():
        return client.get(f"/v1/jobs/{id}").json()["waiting"]

    Shift(backend, ["cpu"]).show_life()
    assert (waiting()["code"], "--queues gpu" in waiting()["detail"]) == ("no_worker", True)
    without_torch = Shift(backend, ["gpu"])
    without_torch.row.extras = []
    without_torch.show_life()
    without_torch.work()
    assert (waiting()["code"], ".[train]" in waiting()["detail"]) == ("no_worker", True)
    Shift(backend, ["gpu"]).show_life()
    assert waiting() is None


def test_a_prediction_in_parts_equals_the_whole(client, backend, finish, dataset):
    request = {"kind": "predict", "dataset": dataset}
    whole = finish(client.post("/v1/jobs", json=request))
    backend.settings = backend.settings.model_copy(update={"part_records": 4})
    split = finish(client.post("/v1/jobs", json=request))
    assert (split["status"], split["waiting"]["code"]) == ("running", "no_worker")
    parts = client.get("/v1/jobs", params={"parent": split["id"]}).json()["items"]
    for job in [*parts, split]:  # the last part first
        run_job(backend, job["id"])
    split = client.get(f"/v1/jobs/{split['id']}").json()
    assert len(parts) == 3
    assert split["result"] | {"results": None} == whole["result"] | {"results": None}

    def cells(job):
        lines = client.get(job["result"]["results"], params={"format": "csv"}).text.splitlines()
        return [line.split(",")[:3] for line in lines]

    assert cells(split) == cells(whole)
    assert len(client.get(split["result"]["results"]).text.splitlines()) == 11
    assert backend.blobs.keys("scratch") == []


def test_a_deleted_recordings_shard_goes_even_if_the_process_dies_first(
    client, backend, dataset, monkeypatch
):
    [old] = backend.blobs.keys("outputs")
    with monkeypatch.context() as dead:
        dead.setattr("service.jobs.operations.clean_up", lambda backend, job: None)
        assert client.delete(f"/v1/datasets/{dataset}/recordings/r00003").status_code == 204
    assert old in backend.blobs.keys("outputs")
    sweep(backend)
    [new] = backend.blobs.keys("outputs")
    assert new != old


@pytest.mark.embedded
def test_a_loss_that_is_no_number_fails_with_advice(client, finish, dataset):
    request = {"kind": "train", "dataset": dataset, "name": "mine", "init": "none", "epochs": 2}
    request["task_options"] = {"preset": "quick"}
    error = finish(client.post("/v1/jobs", json=request | {"method": "apl", "options": {"alpha": 1e300}}))[
        "error"
    ]
    assert (error["code"], "options" in error["detail"]) == ("training_diverged", True)
