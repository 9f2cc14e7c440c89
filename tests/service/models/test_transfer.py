import io
from zipfile import ZIP_DEFLATED, ZipFile

import onnx
import pytest
from onnx import helper

from ml.inference.bundle import BUNDLE_FILES, STARTER
from service.models import transfer
from tests.service.calls import refusal

FILES = {name: (STARTER / name).read_bytes() for name in BUNDLE_FILES}


def upload(client, files):
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return client.post("/v1/models", files={"file": ("m.zip", buffer.getvalue())}, data={"name": "mine"})


def test_an_uploaded_bundle_diagnoses_and_downloads_as_it_came(client, recording, tmp_path):
    packed = {f"/folder/{name}": content for name, content in FILES.items()}
    response = upload(
        client, packed | {"__MACOSX/card.json": b"", "../../stray": b"", "../../card.json": b""}
    )
    assert (response.status_code, response.json()["reference"]) == (201, "mine@1")
    assert [path for path in tmp_path.parent.rglob("*") if path.name in ("stray", "folder")] == []
    mine, starter = (
        client.post("/v1/diagnoses", files=recording, data={"model": name}).json()
        for name in ("mine", "starter")
    )
    assert (mine["model"], mine["probabilities"]) == ("mine@1", starter["probabilities"])
    with ZipFile(io.BytesIO(client.get("/v1/models/mine/bundle").content)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == FILES


def test_a_bundle_that_needs_zip64_downloads(client, monkeypatch):
    monkeypatch.setattr("zipfile.ZIP64_LIMIT", 1000)  # in place of 2 GiB
    with ZipFile(io.BytesIO(client.get("/v1/models/starter/bundle").content)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == FILES


def test_a_model_that_wants_too_much_memory_harms_only_its_own_process(client, backend):
    model = onnx.load_model_from_string(FILES["model.onnx"])
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = ["own" if name == "logits" else name for name in names]
    greedy = [
        helper.make_node("Constant", [], ["size"], value_ints=[2**30]),
        helper.make_node("ConstantOfShape", ["size"], ["zeros"]),
        helper.make_node("ReduceMax", ["zeros"], ["zero"]),
        helper.make_node("Add", ["own", "zero"], ["logits"]),
    ]
    model.graph.node.extend(greedy)
    response = upload(client, FILES | {"model.onnx": model.SerializeToString()})
    assert refusal(response) == (422, "bad_bundle")
    assert "does not fit" in response.json()["detail"]
    bundles = {key.split("/")[1] for key in backend.blobs.keys("bundles")}
    assert client.get("/v1/models").json()["total"] == len(bundles) == 1


@pytest.mark.parametrize(
    ("files", "code", "cause"),
    [
        ({"card.json": b"{}"}, "bad_bundle", "0 files called model.onnx"),
        ({"card.json": b"{}", "old/card.json": b"{}"}, "bad_bundle", "2 files called card.json"),
        ({"card.json": bytes(17 * 2**20)}, "bundle_too_large", "16 MiB"),
    ],
)
def test_a_zip_that_is_not_one_bundle_is_refused(client, files, code, cause):
    response = upload(client, files)
    assert refusal(response) == (422, code)
    assert cause in response.json()["detail"]


def test_a_file_that_is_no_zip_is_refused(client):
    response = client.post("/v1/models", files={"file": ("m.pt", b"\x80\x04N.")}, data={"name": "mine"})
    assert refusal(response) == (422, "bad_bundle")


def test_a_model_that_takes_too_long_is_refused(client, monkeypatch):
    monkeypatch.setattr(transfer, "VETTING_S", 0.01)
    assert "took more than" in upload(client, FILES).json()["detail"]
