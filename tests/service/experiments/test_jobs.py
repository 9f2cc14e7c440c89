"""An experiment and an audit over HTTP, on a real server with one worker."""

import pytest

from tests.service.calls import refusal, upload_dataset
from tests.service.processes import Server, until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def dataset(server, tmp_path_factory):
    return upload_dataset(server.client, server.wait, tmp_path_factory.mktemp("upload"), 24)


def test_an_experiment_searches_and_then_repeats_on_one_worker(server, dataset):
    request = {"kind": "experiment", "dataset": dataset, "label_set": "labels", "epochs": 1, "seeds": [0, 1]}
    request |= {"methods": ["dost:zeta=0.1/1"], "noise": ["contradiction:0.25"]}
    assert (
        refusal(server.client.post("/v1/jobs", json=request | {"rule_set": "none"}))[1] == "no_binding_rules"
    )
    job = server.wait(server.client.post("/v1/jobs", json=request))
    assert job["status"] == "succeeded", job["error"]
    [row] = job["result"]["rows"]
    parts = server.client.get("/v1/jobs", params={"parent": job["id"]}).json()["items"]
    chosen = [part["result"] for part in parts if part["spec"]["part"]["options"] == row["chosen"]]
    assert (len(parts), sorted(result["run"]["seed"] for result in chosen)) == (3, [0, 1])
    assert row["best"]["map"]["mean"] == pytest.approx(sum(result["best"]["map"] for result in chosen) / 2)
    assert server.client.get(job["result"]["files"]["contradiction.png"]).content.startswith(b"\x89PNG")
    assert refusal(server.client.get(f"/v1/experiments/{job['id']}/other.md")) == (404, "unknown_file")
    until(lambda: not server.stored().keys("scratch"))


def test_an_audit_finds_a_contradiction_and_accepting_it_makes_a_new_label_set(server, dataset):
    client, label_sets = server.client, f"/v1/datasets/{dataset}/label-sets"
    header, *rows = [line.split(",") for line in client.get(f"{label_sets}/labels/export").text.splitlines()]
    rows[5][header.index("SB")] = "1"  # its rate is over 100
    table = "\n".join(map(",".join, [header, *rows]))
    client.post(label_sets, files={"file": ("t.csv", table)}, data={"name": "wrong"})
    request = {"kind": "audit", "dataset": dataset, "label_set": "wrong", "folds": 2, "epochs": 3}
    job = server.wait(client.post("/v1/jobs", json=request))
    assert job["status"] == "succeeded", job["error"]
    page = client.get(job["result"]["entries"], params={"limit": 1}).json()
    [entry] = page["items"]
    assert (page["total"], entry["record"], entry["suspect"]) == (24, rows[5][0], ["SB"])
    assert entry["rules"] == ["slow-sinus"]

    accept = f"/v1/audits/{job['id']}/accept"
    assert refusal(client.post(accept, json={"name": "fixed"}))[0] == 422
    assert refusal(client.post(accept, json={"name": "fixed", "records": ["x"]})) == (
        422,
        "unknown_recording",
    )
    assert client.post(accept, json={"name": "fixed", "top": 1}).json()["corrected"] == 1
    exports = {name: client.get(f"{label_sets}/{name}/export").text for name in ("labels", "wrong", "fixed")}
    assert exports["fixed"] == exports["labels"] != exports["wrong"]
    assert client.get(f"/v1/datasets/{dataset}/report").json()["label_set"]["audit"] == job["id"]


def test_an_evaluation_has_intervals_and_takes_the_challenges_weights(server, dataset):
    request = {"kind": "evaluate", "dataset": dataset, "label_set": "labels", "split": "all"}
    assert (
        refusal(server.client.post("/v1/jobs", json=request | {"challenge_weights": "a"}))[1] == "bad_weights"
    )
    weights = ",426783006,426177001\n426783006,1,0.5\n426177001,0.5,1"
    result = server.wait(server.client.post("/v1/jobs", json=request | {"challenge_weights": weights}))[
        "result"
    ]
    assert result["challenge_score"] > 0.8
    for name, (low, high) in result["intervals"].items():
        assert low <= result[name] <= high
