"""What the Client does with answers that a healthy server does not give."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import ecgdx

CALLER = {"id": "1", "name": "me", "roles": ["admin"], "expires_at": None}


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self.headers)
        status, headers, body = self.server.answers.pop(0)
        self.send_response(status)
        for name, value in {"Content-Length": len(json.dumps(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = answer


def problem(status, code, retry_after_s=1):
    headers = {"Content-Type": "application/problem+json", "Retry-After": retry_after_s}
    return status, headers, {"code": code, "detail": "Try again.", "line": 3}


@pytest.fixture
def scripted():
    with ExitStack() as stack:

        def start(*answers):
            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Scripted))
            server.answers, server.requests, server.url = (
                [*answers],
                [],
                f"http://127.0.0.1:{server.server_port}",
            )
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server, stack.enter_context(ecgdx.Client(server.url, "secret"))

        yield start


@pytest.fixture(autouse=True)
def pauses_s(monkeypatch):
    monkeypatch.setattr("time.sleep", (pauses_s := []).append)
    return pauses_s


def test_a_busy_server_is_asked_again_no_sooner_than_it_says(scripted, pauses_s):
    _, client = scripted(problem(429, "too_many_requests", 7), (502, {}, ""), (200, {}, CALLER))
    assert client.keys.current().name == "me"
    assert 7 <= pauses_s[0] < 9
    assert len(pauses_s) == 2


def test_it_gives_up_rather_than_wait_past_its_limit(scripted):
    with pytest.raises(ecgdx.ApiError) as refusal:
        scripted(problem(429, "too_many_requests", 3600))[1].keys.current()
    assert (refusal.value.status, refusal.value.details) == (429, {"line": 3})


def test_a_change_is_sent_again_only_if_it_was_never_begun(scripted):
    server, client = scripted(problem(503, "overloaded"), problem(408, "body_timeout"), (504, {}, ""))
    with pytest.raises(ecgdx.ApiError, match="504"):
        client.datasets.create("once")
    assert len(server.requests) == 3


def test_a_job_is_sent_again_under_the_same_key(scripted):
    server, client = scripted((504, {}, ""), problem(422, "empty_dataset"))
    with pytest.raises(ecgdx.InputError):
        client.jobs.train("dataset", "mine")
    first, second = (request["Idempotency-Key"] for request in server.requests)
    assert first == second is not None


def test_the_key_goes_neither_to_a_redirect_nor_to_a_proxy(scripted, monkeypatch):
    other, _ = scripted((200, {}, CALLER))
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ecgdx.ApiError, match="redirects to"):
        scripted((307, {"Location": f"{other.url}/v1/keys/current"}, ""))[1].keys.current()
    assert other.requests == []


def test_a_download_that_is_cut_short_is_fetched_again_or_leaves_nothing(scripted, tmp_path):
    cut = (200, {"Content-Length": 999}, "half")
    _, client = scripted(cut, (200, {}, "whole"), cut, problem(404, "unknown_model"))
    assert client.models.download("mine", tmp_path / "one").read_text() == '"whole"'
    with pytest.raises(ecgdx.ApiError):
        client.models.download("mine", tmp_path / "two")
    assert [path.name for path in tmp_path.iterdir()] == ["one"]


@pytest.mark.parametrize(
    ("url", "key"), [("localhost:8000", "k"), ("http://a:b@127.0.0.1", "k"), (None, "se\ncret")]
)
def test_a_bad_url_or_key_is_refused_without_quoting_it(url, key):
    with pytest.raises(ecgdx.InputError) as refusal:
        ecgdx.Client(url, key)
    assert "cret" not in str(refusal.value)
