"""Two apps on one database share nothing else, as two API processes do."""

import pytest
from fastapi.testclient import TestClient

from ml.inference.bundle import STARTER
from service import recent
from service.app import create_app
from service.diagnoses.catalog import Catalog
from service.models import store
from tests.service.calls import refusal
from tests.service.processes import ADMIN_KEY, bearer


@pytest.fixture
def other(backend, monkeypatch):
    monkeypatch.setattr(
        recent, "FRESH_S", 0.4
    )  # longer than a request takes, so that the wait is what counts
    with TestClient(create_app(backend), headers=bearer(ADMIN_KEY)) as other:
        yield other


def test_a_new_key_and_its_revocation_hold_in_the_other_process_at_once(client, other):
    issued = client.post("/v1/keys", json={"name": "ward", "roles": ["diagnose"]}).json()
    assert other.get("/v1/keys/current", headers=bearer(issued["key"])).status_code == 200
    client.delete(f"/v1/keys/{issued['id']}")
    assert refusal(other.get("/v1/keys/current", headers=bearer(issued["key"]))) == (401, "revoked_key")


def test_so_do_promotions_and_defaults(client, other, backend, recording):
    def versions():
        answer = other.post("/v1/diagnoses", files=recording).json()
        return answer["model"], answer["rule_set"]

    with store.storing_bundle(backend, STARTER) as bundle, backend.database.write() as session:
        store.add_model(session, bundle, "starter", "test")
    client.post("/v1/rule-sets", json={"name": "cardiology", "text": "a: AF -> not NSR"})
    for path, change, expected in [
        ("models/starter/active", {"version": 2}, ("starter@2", "cardiology@1")),
        ("rule-sets/cardiology/active", {"version": 2}, ("starter@2", "cardiology@2")),
        ("defaults/ecg", {"model": "starter@1"}, ("starter@1", "cardiology@2")),
    ]:
        assert versions() != expected
        client.put(f"/v1/{path}", json=change)
        assert versions() == expected


def test_a_default_that_was_changed_and_put_back_leaves_no_trace(client, backend, monkeypatch):
    catalog = Catalog(backend)
    with monkeypatch.context() as patch:  # a request that comes just as the change is committed
        patch.setattr(recent, "FRESH_S", 60)
        catalog.choose("starter@1", None)
    client.put("/v1/defaults/ecg", json={"rule_set": "none"})
    assert catalog.choose(None, None)[2] == "none"
    client.put("/v1/defaults/ecg", json={"rule_set": "cardiology"})
    monkeypatch.setattr(recent.Recent, "_fresh", lambda self, key: None)
    assert catalog.choose(None, None)[2] == "cardiology@1"


def test_a_value_is_read_once_while_it_is_fresh(monkeypatch):
    monkeypatch.setattr(recent, "FRESH_S", 60)
    reads = []
    cache = recent.Recent(lambda key: reads.append(key) or key * 2)
    assert [cache.get(key) for key in (1, 2, 1)] == [2, 4, 2]
    assert reads == [1, 2]
