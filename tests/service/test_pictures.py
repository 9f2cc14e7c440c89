"""Pictures go through the same calls as ECGs."""

import json
import shutil
from pathlib import Path

import pytest

from tests.pictures import needs_timm, picture, random_backbone, write_coco
from tests.service.calls import refusal

PHOTO = {"files": ("photo.jpg", picture(1))}


@pytest.fixture
def upload(client, finish, tmp_path):
    """`upload(dataset, folder, part)` sends one part of a folder as an archive."""

    def send(dataset, folder, part="."):
        archive = Path(shutil.make_archive(tmp_path / "part", "zip", folder, part))
        return finish(
            client.post(f"/v1/datasets/{dataset}/files", files={"files": ("part.zip", archive.read_bytes())})
        )

    return send


@pytest.fixture
def dataset(client):
    return client.post("/v1/datasets", json={"name": "pictures", "task": "coco"}).json()["id"]


def test_annotations_may_follow_their_pictures(client, dataset, upload, tmp_path):
    write_coco(tmp_path / "coco", "train2017", range(10))
    write_coco(tmp_path / "coco", "val2017", range(10, 13))
    assert "Send it with them, or after them" in str(
        upload(dataset, tmp_path / "coco", "annotations")["error"]
    )
    for part in ("train2017", "val2017", "annotations"):
        assert upload(dataset, tmp_path / "coco", part)["status"] == "succeeded"
    report = client.get(f"/v1/datasets/{dataset}/report").json()["label_set"]
    assert report["splits"] == {"train": 8, "val": 2, "test": 3}
    assert {label: row["present"] for label, row in report["labels"].items()} == {
        "blue box": 6,
        "green": 4,
        "red": 4,
    }


@needs_timm
def test_coco_from_upload_to_prediction(client, finish, dataset, upload, unpacked, recording, tmp_path):
    assert upload(dataset, unpacked("coco"))["result"]["recordings"] == 543
    job = {"kind": "train", "dataset": dataset, "name": "things", "epochs": 1}
    outside = client.post("/v1/jobs", json=job | {"task_options": random_backbone(tmp_path / "elsewhere")})
    assert refusal(outside) == (403, "path_not_allowed")
    assert refusal(client.post("/v1/jobs", json=job | {"init": "starter"}))[1] == "wrong_task"
    trained = finish(
        client.post("/v1/jobs", json=job | {"task_options": random_backbone(tmp_path / "imports")})
    )
    assert trained["result"]["metrics"]["test"]["records"] == 206

    assert refusal(client.post("/v1/diagnoses", files=PHOTO))[1] == "wrong_task"
    assert refusal(client.post("/v1/diagnoses", files=PHOTO, data={"model": "starter"}))[1] == "wrong_task"
    assert refusal(client.post("/v1/diagnoses", files=recording, data={"model": "things"}))[1] == "wrong_task"
    assert client.put("/v1/defaults/coco", json={"model": "things"}).status_code == 200
    assert client.post("/v1/diagnoses", files=recording).json()["model"] == "starter@1"
    sample = min((unpacked("coco") / "val2017").iterdir())
    single = client.post("/v1/diagnoses", files={"files": (sample.name, sample.read_bytes())}).json()
    assert (single["model"], single["rule_set"]) == ("things@1", "none")

    rules = client.post(
        "/v1/rule-sets", json={"name": "both", "text": 'not person -> "stop sign"\nperson -> car'}
    )
    assert rules.is_success, rules.text
    batch = finish(client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset, "rule_set": "both"}))
    rows = {
        row["record"]: row
        for row in map(json.loads, client.get(batch["result"]["results"]).text.splitlines())
    }
    assert len(rows) == 543
    assert rows[f"val2017/{sample.stem}"]["probabilities"] == pytest.approx(single["probabilities"], abs=1e-4)
    for row in rows.values():
        found = {finding["label"] for finding in row["findings"]}
        assert ("car" if "person" in found else "stop sign") in found

    bundle = {"file": ("things.zip", client.get("/v1/models/things/bundle").content)}
    assert client.post("/v1/models", files=bundle, data={"name": "starter"}).json()["version"] == 2
    assert refusal(client.put("/v1/models/starter/active", json={"version": 2})) == (422, "wrong_task")
    assert client.get("/v1/models/starter").json()["version"] == 1
