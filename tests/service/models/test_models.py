import io
import json
from zipfile import ZipFile

import pytest

from ml.inference.bundle import STARTER, copy_with_thresholds
from service.models import store
from tests.service.calls import refusal


@pytest.fixture
def add(backend, tmp_path):
    """`add("mine", 0.2)` stores the starter, with that threshold for AF, as the next version of `mine`."""

    def add(name, threshold):
        folder = tmp_path / f"{name}-{threshold}"
        copy_with_thresholds(STARTER, folder, {"AF": threshold})
        with store.storing_bundle(backend, folder) as bundle, backend.database.write() as session:
            return store.add_model(session, bundle, name, "test").reference

    return add


@pytest.fixture
def used(client, recording):
    def used(**fields):
        answer = client.post("/v1/diagnoses", files=recording, data=fields).json()
        return answer["model"], answer["thresholds"]["AF"]

    return used


def test_a_new_version_waits_to_be_promoted_and_can_be_rolled_back(client, add, used, key_with):
    assert (add("mine", 0.1), add("mine", 0.2)) == ("mine@1", "mine@2")
    assert (used(model="mine"), used(model="mine@2")) == (("mine@1", 0.1), ("mine@2", 0.2))
    client.put("/v1/models/mine/active", json={"version": 2}, headers=key_with("train"))
    assert (used(model="mine"), used(model="mine@1")) == (("mine@2", 0.2), ("mine@1", 0.1))
    for _ in range(2):
        assert client.put("/v1/models/mine/active", json={"version": 1}).json()["reference"] == "mine@1"
    assert used(model="mine") == ("mine@1", 0.1)

    history = client.get("/v1/models/mine/history").json()["items"]
    assert [(entry["version"], entry["author"]) for entry in history] == [
        (1, "admin"),
        (2, "train"),
        (1, "test"),
    ]
    assert [row["version"] for row in client.get("/v1/models/mine/versions").json()["items"]] == [2, 1]
    assert client.get("/v1/models").json()["items"] == [
        {"name": "mine", "active_version": 1, "latest_version": 2},
        {"name": "starter", "active_version": 1, "latest_version": 1},
    ]
    assert refusal(client.put("/v1/models/mine/active", json={"version": 3})) == (404, "unknown_model")
    assert refusal(client.put("/v1/models/yours/active", json={"version": 1})) == (404, "unknown_model")


def test_the_default_model_follows_a_name_and_stays_on_a_version(client, add, used):
    add("mine", 0.1)
    add("mine", 0.2)
    assert used()[0] == "starter@1"
    changed = client.put("/v1/defaults/ecg", json={"model": "mine"}).json()
    assert changed == {"task": "ecg", "model": "mine", "rule_set": "cardiology"}
    assert used() == ("mine@1", 0.1)
    client.put("/v1/models/mine/active", json={"version": 2})
    assert used() == ("mine@2", 0.2)
    client.put("/v1/defaults/ecg", json={"model": "mine@1"})
    assert refusal(client.put("/v1/defaults/ecg", json={"model": "mine", "rule_set": "x"}))[0] == 404
    assert refusal(client.put("/v1/defaults/eeg", json={"model": "mine"})) == (422, "unknown_task")
    assert used() == ("mine@1", 0.1)


def test_a_download_is_the_bundle(client):
    response = client.get("/v1/models/starter/bundle")
    assert response.headers["Content-Disposition"] == 'attachment; filename="starter-1.zip"'
    with ZipFile(io.BytesIO(response.content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == {name: (STARTER / name).read_bytes() for name in files}
    assert "model.onnx" in files
    assert client.get("/v1/models/starter@1").json()["card"] == json.loads(files["card.json"])


def test_an_upgrade_adds_its_starter_and_changes_no_diagnosis(backend, used, tmp_path, monkeypatch):
    before = used()
    copy_with_thresholds(STARTER, tmp_path / "newer", {"AF": 0.123})
    monkeypatch.setattr(store, "STARTER", tmp_path / "newer")
    store.register_starter(backend)
    assert (used(), used(model="starter@2")) == (before, ("starter@2", 0.123))


def test_a_task_without_a_default_model_is_asked_for_one(client, backend):
    with store.storing_bundle(backend, STARTER) as bundle, backend.database.write() as session:
        store.add_model(session, bundle, "things", "test").task = "coco"
    assert client.put("/v1/defaults/coco", json={"model": "things"}).status_code == 200
    assert refusal(client.put("/v1/defaults/voc", json={"rule_set": "none"})) == (422, "no_default_model")
