import errno
import json
import re
from contextlib import nullcontext

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event

from tests.service.calls import refusal

JSON = {"Content-Type": "application/json"}


def test_probes_need_no_key(client):
    del client.headers["Authorization"]
    assert client.get("/health/live").json() == {"status": "live"}
    assert client.get("/health/ready").json() == {"status": "ready"}


@pytest.mark.embedded
def test_a_broken_database_is_a_503(client, backend):
    with backend.database.writer.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE heads RENAME TO gone")
    response = client.get("/health/ready")
    assert refusal(response) == (503, "database_unavailable")
    assert response.headers["Retry-After"]


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("pragma", "locked", "expected"),
    [
        ("busy_timeout = 0", True, (503, "database_unavailable")),
        ("max_page_count = 1", False, (507, "disk_full")),
    ],
)
def test_a_busy_or_full_database_says_so(client, backend, pragma, locked, expected):
    backend.database.engine.dispose()
    event.listen(backend.database.engine, "connect", lambda new, _: new.execute(f"PRAGMA {pragma}"))
    with backend.database.writer.begin() if locked else nullcontext():
        response = client.post("/v1/rule-sets", json={"name": "long", "text": "# A remark.\n" * 5000})
    assert refusal(response) == expected


@pytest.mark.parametrize(
    ("method", "url", "request_", "status", "code", "cause"),
    [
        ("GET", "/v1/nothing", {}, 404, "not_found", "/docs"),
        ("PUT", "/v1/keys", {}, 405, "method_not_allowed", "PUT"),
        ("GET", "/v1/keys?limit=0", {}, 422, "invalid_request", "limit"),
        ("POST", "/v1/keys", {"json": {"name": "a", "role": ["admin"]}}, 422, "invalid_request", "role:"),
        (
            "POST",
            "/v1/keys",
            {"json": {"name": "a", "roles": ["root"]}},
            422,
            "invalid_request",
            "'diagnose'",
        ),
        (
            "POST",
            "/v1/keys",
            {"content": '{"name": ', "headers": JSON},
            422,
            "invalid_request",
            "not valid JSON",
        ),
        ("POST", "/v1/datasets/1/files?prefix=a", {}, 422, "invalid_request", "'prefix' in the URL"),
        ("PUT", "/v1/models/starter@1/active", {"json": {"version": 1}}, 404, "unknown_model", "bare name"),
        ("POST", "/v1/keys", {"content": '{"name": "a"}'}, 422, "invalid_request", "Content-Type"),
        ("POST", "/v1/keys", {"content": '{"\\ud800": 1}', "headers": JSON}, 422, "invalid_request", ""),
        ("POST", "/v1/keys", {"content": b" " * (2**20 + 1)}, 413, "body_too_large", "1 MiB"),
        ("POST", "/v1/keys", {"content": [b" " * 2**20, b" "]}, 413, "body_too_large", "1 MiB"),
    ],
)
def test_errors_are_problem_documents_that_name_the_cause(client, method, url, request_, status, code, cause):
    response = client.request(method, url, **request_)
    assert refusal(response) == (status, code)
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "field", "cause"),
    [
        ({"dataset": "a"}, "kind", "required"),
        ({"kind": "Train", "dataset": "a"}, "kind", "'train'"),
        ({"kind": "train", "dataset": "a"}, "name", "required"),
    ],
)
def test_a_jobs_faulty_field_goes_by_its_own_name(client, body, field, cause):
    [fault] = client.post("/v1/jobs", json=body).json()["errors"]
    assert fault["field"] == field
    assert cause in fault["message"]


def test_a_null_field_counts_as_left_out(client):
    assert client.post("/v1/datasets", json={"name": "a", "task": None}).json()["task"] == "ecg"
    job = {"kind": "train", "dataset": "a", "name": "b", "method": None, "seed": None}
    assert refusal(client.post("/v1/jobs", json=job)) == (404, "unknown_dataset")


def test_a_call_that_writes_takes_its_own_options_in_the_url(client):
    response = client.post("/v1/datasets/a/label-sets/dry-run?limit=5", files={"file": ("t.csv", b"record")})
    assert refusal(response) == (404, "unknown_dataset")


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (ValueError("Jane Doe"), (500, "internal_error")),
        (OSError(errno.ENOSPC, "Jane Doe"), (507, "disk_full")),
    ],
)
def test_a_crash_is_a_problem_document_that_quotes_nothing(client, error, expected):
    @client.app.get("/crash")
    def crash():
        raise error

    response = TestClient(client.app, raise_server_exceptions=False).get("/crash")
    assert refusal(response) == expected
    assert "Jane" not in response.text


def test_pages_cover_a_list_once(client):
    for name in "abcde":
        client.post("/v1/keys", json={"name": name, "roles": ["train"]})
    pages = [client.get("/v1/keys", params={"limit": 2, "offset": offset}).json() for offset in (0, 2, 4, 6)]
    assert ["".join(key["name"] for key in page["items"]) for page in pages] == ["ab", "cd", "e", ""]
    assert {page["total"] for page in pages} == {5}


def test_the_docs_page_loads_nothing_from_another_host(client):
    page = client.get("/docs")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "://" not in page.text
    links = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert [client.get(link).status_code for link in links] == [200, 200, 200]


def test_the_openapi_document_refers_only_to_schemas_that_it_has(client):
    document = client.get("/openapi.json").json()
    references = set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(document)))
    assert references <= {f"#/components/schemas/{name}" for name in document["components"]["schemas"]}
    assert {"#/components/schemas/Diagnosis", "#/components/schemas/Problem"} <= references
