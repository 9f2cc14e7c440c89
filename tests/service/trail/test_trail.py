import pytest

from ml.inference.bundle import STARTER
from service.models import store
from tests.service.processes import bearer


@pytest.fixture
def trail(client):
    """The events since the install, oldest first."""
    start = client.get("/v1/audit-trail").json()["items"][0]["id"]

    def read(**filters):
        events = client.get("/v1/audit-trail", params=filters).json()["items"]
        return [event for event in reversed(events) if event["id"] > start]

    return read


def test_each_change_is_recorded_with_who_made_it(client, backend, trail, recording):
    issued = client.post("/v1/keys", json={"name": "Ada", "roles": ["rules"]}).json()
    for text in ("a: AF -> not NSR", "a: AF -> not SB"):
        client.post("/v1/rule-sets", json={"name": "ward", "text": text}, headers=bearer(issued["key"]))
    change = {"version": 2, "note": "agreed on Monday"}
    activated = client.put("/v1/rule-sets/ward/active", json=change, headers=bearer(issued["key"]))
    with store.storing_bundle(backend, STARTER) as bundle, backend.database.write() as session:
        store.add_model(session, bundle, "starter", "Bob")
    client.put("/v1/models/starter/active", json={"version": 2})
    client.put("/v1/defaults/ecg", json={"rule_set": "ward"})
    dataset = client.post("/v1/datasets", json={"name": "old"}).json()["id"]
    client.delete(f"/v1/datasets/{dataset}")
    kept = client.post("/v1/diagnoses", files=recording, data={"keep": "true"}).json()["id"]
    client.delete(f"/v1/diagnoses/{kept}")
    client.delete(f"/v1/keys/{issued['id']}")

    assert [(event["author"], event["action"], event["subject"]) for event in trail()] == [
        ("admin", "key.created", issued["id"]),
        ("Ada", "rule_set.added", "ward@1"),
        ("Ada", "rule_set.added", "ward@2"),
        ("Ada", "rule_set.activated", "ward@2"),
        ("Bob", "model.added", "starter@2"),
        ("admin", "model.activated", "starter@2"),
        ("admin", "defaults.changed", "ecg"),
        ("admin", "dataset.deleted", dataset),
        ("admin", "diagnosis.deleted", kept),
        ("admin", "key.revoked", issued["id"]),
    ]
    [event] = trail(action="rule_set.activated")
    assert event["details"] == {"previous": "ward@1", "note": "agreed on Monday"}
    assert (event["key"], event["request"]) == (issued["id"], activated.headers["X-Request-ID"])
    assert len(trail(action="rule_set")) == len(trail(subject="ward")) == len(trail(author="Ada")) == 3
    assert trail(action="rule") == trail(subject="%") == []
    assert issued["key"] not in client.get("/v1/audit-trail").text


def test_what_is_refused_or_changes_nothing_is_not_recorded(client, trail):
    assert client.put("/v1/models/starter/active", json={"version": 1}).status_code == 200
    assert client.put("/v1/models/starter/active", json={"version": 9}).status_code == 404
    assert client.put("/v1/defaults/ecg", json={"model": "starter"}).status_code == 200
    assert client.post("/v1/rule-sets", json={"name": "ward", "text": "AF ->"}).status_code == 422
    assert trail() == []


def test_the_history_says_what_to_roll_back_to(client):
    for _ in range(3):
        client.post("/v1/rule-sets", json={"name": "ward", "text": "a: AF -> not NSR"})
    client.put("/v1/rule-sets/ward/active", json={"version": 3})
    previous = client.get("/v1/rule-sets/ward/history").json()["items"][0]["previous_version"]
    client.put("/v1/rule-sets/ward/active", json={"version": previous, "note": "too strict"})
    history = client.get("/v1/rule-sets/ward/history").json()["items"]
    assert [(row["version"], row["previous_version"], row["note"]) for row in history] == [
        (1, 3, "too strict"),
        (3, 1, ""),
        (1, None, ""),
    ]
