"""Request ids, the log, metrics, and stopping."""

import io
import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx2
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from service.logs import Formatter, logging_as
from tests.service.processes import until


@pytest.fixture
def log(caplog):
    """The lines so far, as a server would have written them."""
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(Formatter(as_json=True))
    caplog.set_level(logging.INFO, "service")
    logging.getLogger().addHandler(handler)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.getLogger().removeHandler(handler)


def test_a_request_is_logged_by_its_id_and_route_but_not_its_path(client, key_with, log):
    headers = key_with("train")
    key = client.get("/v1/keys/current", headers=headers).json()["id"]
    response = client.get("/v1/datasets/Jane?of=Doe", headers=headers)
    client.get("/health/ready")
    expected = {"request": response.headers["X-Request-ID"], "key": key, "code": "unknown_dataset"}
    assert log()[-1].items() >= (expected | {"route": "/v1/datasets/{id}", "status": 404}).items()
    assert not {"Jane", "Doe"} & set(json.dumps(log()).replace("/", " ").replace("=", " ").split())
    assert response.headers["Cache-Control"] == "no-store"
    assert len({line["request"] for line in log()}) == len(log()) == 3


def test_a_proxys_id_is_kept_only_if_it_is_not_free_text(client):
    for id, kept in [(str(uuid4()), True), (uuid4().hex, True), ("Jane Doe".ljust(32, "0"), False)]:
        assert (
            client.get("/health/live", headers={"X-Request-ID": id}).headers["X-Request-ID"] == id
        ) == kept


def test_a_crash_is_logged_with_its_place_and_without_its_message(client, log):
    patient = "Jane Doe"

    @client.app.get("/crash")
    def crash():
        logging.getLogger("pydicom").warning("Cannot read %s", patient)
        raise ValueError(patient) from KeyError(patient)

    response = TestClient(client.app, raise_server_exceptions=False).get("/crash")
    library, broken, request = log()
    assert {line["request"] for line in log()} == {response.headers["X-Request-ID"]}
    assert "test_front.py" in library["message"]
    assert all(text in broken["traceback"] for text in ("in crash", "KeyError", "ValueError"))
    assert request["status"] == 500
    assert patient not in json.dumps(log())


def test_a_job_is_logged_under_its_request_and_then_under_its_own_id(client, finish, recording, log):
    dataset = client.post("/v1/datasets", json={"name": "ward"}).json()["id"]
    response = client.post(f"/v1/datasets/{dataset}/files", files=recording)
    job = finish(response)["id"]
    assert any(
        job in line["message"] for line in log() if line.get("request") == response.headers["X-Request-ID"]
    )
    assert any("succeeded" in line["message"] for line in log() if line.get("job") == job)


def test_a_terminal_gets_plain_text():
    record = logging.makeLogRecord({"name": "service", "levelname": "INFO", "msg": "Job 7 started"})
    with logging_as(job="7", request="abc"):
        assert Formatter(as_json=False).format(record).endswith(" INFO Job 7 started request=abc")


def test_metrics_count_requests_and_jobs(client, recording):
    dataset = client.post("/v1/datasets", json={"name": "ward"}).json()["id"]
    client.post(f"/v1/datasets/{dataset}/files", files=recording)
    for files in (recording, recording, recording[:1]):
        client.post("/v1/diagnoses", files=files)
    samples = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["ecgdx_requests_total", "", "/v1/diagnoses", "200", "POST"] == 2
    assert samples["ecgdx_requests_total", "/v1/diagnoses", "422", "POST", "missing_file"] == 1
    assert samples["ecgdx_request_duration_seconds_count", "/v1/diagnoses", "POST"] == 3
    assert samples["ecgdx_jobs", "cpu", "queued"] == samples["ecgdx_database_up",] == 1
    assert samples["ecgdx_workers", "cpu"] == 0
    assert samples["ecgdx_oldest_queued_job_seconds", "cpu"] > 0


@pytest.mark.embedded
def test_a_stopping_server_says_so_and_finishes_what_it_began(serve, recording):
    server = serve("--no-worker", ECGDX_DRAIN_S="2")
    request = server.client.build_request("POST", "/v1/diagnoses", files=recording)
    content, resume = request.read(), threading.Event()

    def slowly():
        yield content[:1000]
        resume.wait(60)
        yield content[1000:]

    def is_closed():
        try:
            server.client.get("/health/live")
        except httpx2.TransportError:
            return True

    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.client.post, request.url, content=slowly(), headers=request.headers)
        until(lambda: "in_flight 2.0" in server.client.get("/metrics").text)
        server.process.terminate()
        until(lambda: server.client.get("/health/ready").json().get("code") == "stopping")
        assert server.client.get("/v1/models").status_code == 200
        until(is_closed)
        resume.set()
        assert answer.result().json()["model"] == "starter@1"
    assert server.process.wait(30) == 0
    lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    assert (lines[-1]["route"], lines[-1]["status"]) == ("/v1/diagnoses", 200)
