import time
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from service.app import create_app
from service.auth.operations import issue_key
from service.auth.schemas import NewKey
from service.auth.tables import Key
from service.backend import Backend
from service.database import now
from service.recent import FRESH_S
from service.routing import api_router
from tests.service.calls import everything_stored, refusal
from tests.service.processes import bearer


def test_a_route_cannot_forget_to_say_who_may_call_it():
    with pytest.raises(TypeError, match="who may call it"):
        api_router("/things", "things").get("")(lambda: None)


def test_the_body_is_not_read_without_the_right_key(client, key_with):
    reads = []

    def body():
        reads.append(1)
        yield b"{}"

    for headers in (bearer("wrong"), key_with("rules")):
        assert client.post("/v1/keys", content=body(), headers=headers).status_code in (401, 403)
    assert not reads
    client.post("/v1/keys", content=body())
    assert reads


def test_a_key_is_shown_once_and_works_until_revoked(client, backend):
    issued = client.post("/v1/keys", json={"name": "ward 7", "roles": ["diagnose"]}).json()
    assert client.get("/v1/models", headers=bearer(issued["key"])).status_code == 200
    assert issued["key"] not in client.get("/v1/keys").text
    stored = everything_stored(backend)
    assert b"ward 7" in stored
    assert issued["key"].encode() not in stored

    assert client.delete(f"/v1/keys/{issued['id']}").status_code == 204
    assert refusal(client.get("/v1/models", headers=bearer(issued["key"]))) == (401, "revoked_key")
    assert client.get("/v1/keys").json()["items"][0]["revoked_at"]
    assert refusal(client.delete("/v1/keys/nothing")) == (404, "unknown_key")


def test_a_key_expires(client, backend):
    request = {"name": "locum", "roles": ["train"], "expires_at": "2999-01-01T02:00:00+02:00"}
    issued = client.post("/v1/keys", json=request).json()
    assert client.get("/v1/keys").json()["items"][0]["expires_at"] == "2999-01-01T00:00:00Z"
    assert client.get("/v1/jobs", headers=bearer(issued["key"])).status_code == 200
    with backend.database.write() as session:
        session.execute(update(Key).values(expires_at=now() - timedelta(seconds=1)))
    time.sleep(FRESH_S)
    assert refusal(client.get("/v1/jobs", headers=bearer(issued["key"]))) == (401, "expired_key")
    for moment in ("2001-01-01T00:00:00Z", "9999-12-31T23:59:59-12:00"):
        assert refusal(client.post("/v1/keys", json={**request, "expires_at": moment})) == (
            422,
            "invalid_request",
        )


def test_the_last_admin_key_cannot_be_revoked(backend, settings):
    without_setting = Backend(settings.model_copy(update={"admin_key": None}))
    with backend.database.write() as session:
        first = issue_key(session, NewKey(name="first", roles=["admin"]), "test")
    with TestClient(create_app(without_setting), headers=bearer(first.key)) as client:
        assert refusal(client.delete(f"/v1/keys/{first.id}")) == (409, "last_admin_key")
        client.post("/v1/keys", json={"name": "second", "roles": ["admin"]})
        assert client.delete(f"/v1/keys/{first.id}").status_code == 204
    without_setting.close()


def test_a_key_can_ask_what_it_is(client, key_with):
    caller = client.get("/v1/keys/current", headers=key_with("rules", "train")).json()
    assert (caller["name"], caller["roles"]) == ("rules+train", ["rules", "train"])
    assert caller["id"] == client.get("/v1/keys").json()["items"][0]["id"]
