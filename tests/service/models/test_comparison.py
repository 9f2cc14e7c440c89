import json

import numpy as np
import pytest

from ml.inference.bundle import STARTER, copy_with_thresholds, write_seen
from service.models import store
from tests.service.calls import refusal, upload_dataset


@pytest.fixture
def dataset(client, finish, tmp_path):
    return upload_dataset(client, finish, tmp_path, 15)


@pytest.fixture
def add_candidate(backend, tmp_path):
    """The starter's next version, which never finds SB and has seen the recordings with these digests."""

    def add(digests=()):
        copy_with_thresholds(STARTER, folder := tmp_path / "candidate", {"SB": 1.0})
        write_seen(folder, np.array([int(digest[:15], 16) for digest in digests], np.int64))
        with store.storing_bundle(backend, folder) as bundle, backend.database.write() as session:
            store.add_model(session, bundle, "starter", "test")

    return add


@pytest.fixture
def run(client, finish, dataset):
    def run(kind, **fields):
        job = finish(client.post("/v1/jobs", json={"kind": kind, "dataset": dataset, **fields}))
        return job["result"] or job["error"]

    return run


def test_each_side_is_what_that_model_gives_by_itself(client, run, add_candidate):
    add_candidate()
    result = run("compare", model="starter@2", split="all")
    assert (result["model"], result["baseline"], result["records"]) == ("starter@2", "starter@1", 15)
    findings = {}
    for side in ("model", "baseline"):
        alone = run("evaluate", model=result[side], split="all")
        assert result["overall"]["macro_f1"][side] == pytest.approx(alone["macro_f1"])
        assert result["labels"]["SB"][side] == pytest.approx(alone["labels"]["SB"])
        rows = map(json.loads, client.get(run("predict", model=result[side])["results"]).text.splitlines())
        findings[side] = {row["record"]: {finding["label"] for finding in row["findings"]} for row in rows}
    expected = {
        record: (new - findings["baseline"][record], findings["baseline"][record] - new)
        for record, new in findings["model"].items()
        if new != findings["baseline"][record]
    }
    changed = {row["record"]: (set(row["gained"]), set(row["lost"])) for row in result["changed"]["items"]}
    assert changed == expected
    assert result["labels"]["SB"]["lost"] == sum("SB" in lost for _, lost in expected.values()) > 0
    # The two rank alike, and only a paired resample can tell.
    assert result["overall"]["macro_auc"]["interval"] == [0, 0]
    assert result["overall"]["macro_f1"]["difference"] < 0


def test_what_either_model_was_trained_on_is_left_out_unless_asked_for(client, dataset, run, add_candidate):
    recordings = client.get(f"/v1/datasets/{dataset}/recordings").json()["items"]
    add_candidate([recordings[4]["digest"], recordings[0]["digest"]])  # of the test and the training split
    unseen, asked = run("compare", model="starter@2"), run("compare", model="starter@2", split="test")
    assert (unseen["split"], unseen["records"], unseen["left_out"]["seen_in_training"]) == ("test", 2, 1)
    assert (asked["records"], asked["seen_in_training"]) == (3, 1)


def test_recordings_without_labels_show_what_would_change(client, finish, recording, add_candidate):
    add_candidate()
    dataset = client.post("/v1/datasets", json={"name": "unlabelled"}).json()["id"]
    finish(client.post(f"/v1/datasets/{dataset}/files", files=recording))
    request = {"kind": "compare", "dataset": dataset, "model": "starter@2"}
    result = finish(client.post("/v1/jobs", json=request))["result"]
    assert (result["records"], result["overall"], result["labels"]["SB"]["model"]) == (1, {}, None)
    assert refusal(client.post("/v1/jobs", json=request | {"model": "starter"})) == (422, "same_model")
