import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest

from service import limits
from service.app import create_app
from tests.service.calls import refusal
from tests.service.processes import ADMIN_KEY, bearer

FORM = {"Content-Type": "multipart/form-data; boundary=x"}
START = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'


@pytest.fixture
def caller(backend):
    """`caller(max_requests_per_s=5)` is a client that can keep requests open, on an app with that setting."""

    def start(**changes):
        backend.settings = backend.settings.model_copy(update=changes)
        transport = httpx2.ASGITransport(create_app(backend))
        return httpx2.AsyncClient(transport=transport, base_url="http://test", headers=bearer(ADMIN_KEY))

    return start


@asynccontextmanager
async def open_request(client, headers=None, size=0):
    """A diagnosis whose body is still on its way."""
    started, finished = asyncio.Event(), asyncio.Event()

    async def body():
        yield START + bytes(size)
        started.set()
        await finished.wait()
        yield b"\r\n--x--\r\n"

    request = asyncio.create_task(
        client.post("/v1/diagnoses", content=body(), headers=FORM | (headers or {}))
    )
    await asyncio.wait_for(started.wait(), 60)
    yield
    finished.set()
    await request


def test_a_key_that_sends_too_fast_is_told_to_wait_and_others_are_not(caller, key_with):
    other = key_with("train")

    async def run():
        client = caller(max_requests_per_s=2)
        answers = await asyncio.gather(*(client.get("/v1/keys/current") for _ in range(20)))
        assert [answer.status_code for answer in answers[:2]] == [200, 200]
        refused = next(answer for answer in answers if answer.is_error)
        assert refusal(refused) == (429, "too_many_requests")
        assert (await client.get("/v1/keys/current", headers=other)).status_code == 200
        await asyncio.sleep(int(refused.headers["Retry-After"]))
        assert (await client.get("/v1/keys/current")).status_code == 200

    asyncio.run(run())


def test_one_key_gets_half_of_the_places_and_probes_need_none(caller, key_with):
    first, second = key_with("diagnose"), key_with("diagnose")

    async def run():
        client = caller(max_requests_in_flight=2)
        async with open_request(client, first):
            assert refusal(await client.get("/v1/models", headers=first)) == (429, "too_many_requests")
            assert (await client.get("/v1/models")).status_code == 200
            async with open_request(client, second):
                refused = await client.get("/v1/models")
                assert (*refusal(refused), refused.headers["Retry-After"]) == (503, "overloaded", "1")
                assert (await client.get("/health/ready")).status_code == 200
        assert (await client.get("/v1/models", headers=first)).status_code == 200

    asyncio.run(run())


def test_large_bodies_share_a_budget_that_small_ones_ignore(caller, monkeypatch):
    monkeypatch.setattr(limits, "MIB", 2**10)
    large = {"files": ("a.csv", bytes(200 * 2**10))}

    async def run():
        client = caller()
        async with open_request(client, size=200 * 2**10), open_request(client, size=200 * 2**10):
            assert refusal(await client.post("/v1/diagnoses", files=large)) == (503, "overloaded")
            assert (await client.post("/v1/datasets", json={"name": "small"})).status_code == 201
        assert (await client.post("/v1/diagnoses", files=large)).status_code == 422

    asyncio.run(run())


def test_a_body_of_unstated_length_is_refused_when_it_passes_the_limit(caller):
    sent = []

    async def endless():
        while True:
            sent.append(1)
            yield b" " * 2**18

    assert refusal(asyncio.run(caller().post("/v1/keys", content=endless()))) == (413, "body_too_large")
    assert len(sent) == 5


@pytest.mark.parametrize("path", ["/v1/diagnoses", "/v1/keys"])
def test_a_body_that_stops_arriving_gives_up_its_place(caller, monkeypatch, path):
    monkeypatch.setattr(limits, "BODY_PAUSE_S", 0.05)

    async def stalled():
        yield START
        await asyncio.Event().wait()

    async def run():
        client = caller(max_requests_in_flight=2)
        assert refusal(await client.post(path, content=stalled(), headers=FORM)) == (408, "body_timeout")
        assert (await client.get("/v1/models")).status_code == 200

    asyncio.run(run())
