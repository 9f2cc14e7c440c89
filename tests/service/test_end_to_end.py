"""From an archive to a diagnosis, over HTTP alone, on a real server and its worker."""

import json
import os
import signal

import pytest

from tests.service.calls import upload_dataset, wfdb_files
from tests.service.processes import Server, until
from tests.synthetic import synthetic_signal

# Loaded by the server and by its worker. It notes, and stops, any attempt to reach another machine.
WATCH = """
import os, sys

def watch(event, arguments):
    addressed = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    reaching = addressed or event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
    reaching = reaching and "'127.0.0.1'" not in repr(arguments)
    if reaching or event == "import" and arguments[0] == "torch":
        with open(os.environ["WATCH_LOG"], "a") as log:
            print(os.getpid(), repr(arguments) if reaching else "torch", file=log)
    if reaching:
        raise OSError("no network")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Like a user's own project, it has packages with the names of ours."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("ml", "service", "migrations"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (folder / "home").mkdir()
    (folder / "watch").mkdir()
    (folder / "watch" / "sitecustomize.py").write_text(WATCH)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    env = {
        "PYTHONPATH": os.pathsep.join([str(folder / "watch"), *filter(None, [os.environ.get("PYTHONPATH")])]),
        "WATCH_LOG": str(folder / "watched"),
        "HOME": str(folder / "home"),
    }
    with Server(folder, ECGDX_LEASE_S="4", **env) as server:
        yield server


@pytest.fixture(scope="module")
def dataset(server, folder):
    return upload_dataset(server.client, server.wait, folder, 60)


def succeed(server, **request):
    job = server.wait(server.client.post("/v1/jobs", json=request))
    assert (job["status"], job["progress"]) == ("succeeded", 1), job["error"]
    return job


def test_upload_train_promote_diagnose_predict_evaluate(server, dataset, folder):
    client = server.client
    from_nothing = {"init": "none", "task_options": {"preset": "quick"}}
    for version, method, start, parent in [(1, "ccmln", from_nothing, None), (2, "dost", {}, "starter@1")]:
        job = succeed(server, kind="train", dataset=dataset, name="mine", method=method, epochs=5, **start)
        assert (job["result"]["model"], job["result"]["active"]) == (f"mine@{version}", version == 1)
        assert [epoch["epoch"] for epoch in job["metrics"]] == list(range(1, 6))
        card = client.get(f"/v1/models/mine@{version}").json()["card"]
        assert (card["training"]["method"], card["parent"]) == (method, parent)
    assert client.put("/v1/models/mine/active", json={"version": 2}).status_code == 200

    fast = wfdb_files(folder, synthetic_signal(seed=1, heart_rate_bpm=125))
    answer = client.post("/v1/diagnoses", files=fast, data={"model": "mine"}).json()
    assert (answer["model"], answer["rule_set"]) == ("mine@2", "cardiology@1")
    assert {finding["label"] for finding in answer["findings"]} & {"SB", "NSR", "STach"} == {"STach"}

    predicted = succeed(server, kind="predict", dataset=dataset, model="mine")["result"]
    lines = [json.loads(line) for line in client.get(predicted["results"]).text.splitlines()]
    assert (len(lines), {line["model"] for line in lines}) == (60, {"mine@2"})
    report = succeed(server, kind="evaluate", dataset=dataset, model="mine@2")["result"]
    assert (report["split"], report["records"], report["violations_after_decoding"]) == ("test", 12, 0)
    assert report["macro_auc"] > 0.85

    # Only the worker loaded torch, and neither process reached out or left a telemetry id at home.
    watched = {tuple(line.split(" ", 1)) for line in (folder / "watched").read_text().splitlines()}
    assert {what for _, what in watched} == {"torch"}
    assert {int(pid) for pid, _ in watched} <= set(server.worker_pids())
    assert [path for path in (folder / "home").glob("*/*") if path.name != "matplotlib"] == []


def test_training_resumes_after_its_worker_is_killed_and_gives_the_same_model(server, dataset):
    request = {"kind": "train", "dataset": dataset, "epochs": 40, "init": "none"}
    request["task_options"] = {"preset": "quick"}
    unbroken = succeed(server, **request, name="unbroken")
    submitted = server.client.post("/v1/jobs", json={**request, "name": "resumed"})
    id = submitted.json()["id"]
    stored = server.stored()
    until(lambda: "checkpoint" in stored.names(f"scratch/{id}"))
    os.kill(server.worker_pids()[-1], signal.SIGKILL)
    if server.workers:  # only `ecgdx serve` replaces its own
        server.workers[-1].process.wait()
        server.add_worker()

    resumed = server.wait(submitted)
    assert (resumed["status"], resumed["attempts"], resumed["result"]["model"]) == (
        "succeeded",
        2,
        "resumed@1",
    )
    assert "Resuming after epoch" in server.client.get(f"/v1/jobs/{id}/logs").text
    assert [epoch["epoch"] for epoch in resumed["metrics"]] == list(range(1, 41))
    weights = [
        stored.read(key)
        for job in (unbroken, resumed)
        for key in stored.keys(f"outputs/{job['id']}")
        if key.endswith("weights.safetensors")
    ]
    assert weights[0] == weights[1]
    until(lambda: not [*stored.keys("scratch"), *server.folder.glob("*/cache/work/*")])
