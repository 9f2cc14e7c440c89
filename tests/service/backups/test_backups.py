"""Backing up and restoring, within a set-up and from one to the other."""

import json
import stat
from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from ecgdx.cli import app
from ml.errors import InputError
from service.app import create_app
from service.backend import Backend
from service.backups.restoring import restore
from service.backups.saving import back_up
from service.jobs.runner import run_job
from service.settings import Settings
from service.startup import prepare
from tests.service.calls import upload_dataset
from tests.service.processes import bearer
from tests.service.production import as_settings

pytestmark = [pytest.mark.embedded, pytest.mark.xdist_group("production")]


@pytest.fixture
def empty(tmp_path):
    with ExitStack() as stack:
        yield lambda name, **fields: stack.enter_context(
            closing(Backend(Settings(data_dir=tmp_path / name, **fields)))
        )


@pytest.fixture
def backup(backend, tmp_path):
    back_up(backend, tmp_path / "backup")
    return tmp_path / "backup"


def test_an_install_moves_to_the_servers_and_back_with_everything(
    client, backend, finish, recording, production, empty, tmp_path
):
    key = client.post("/v1/keys", json={"name": "Zoë", "roles": ["admin"]}).json()["key"]
    dataset = upload_dataset(client, finish, tmp_path, 5)
    predicted = finish(client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}))
    kept = client.post("/v1/diagnoses", files=recording, data={"keep": "true"}).json()
    paths = [
        "/v1/datasets",
        "/v1/models/starter@1",
        "/v1/rule-sets",
        "/v1/jobs",
        predicted["result"]["results"],
    ]
    paths += [f"/v1/diagnoses/{kept['id']}", f"/v1/datasets/{dataset}/label-sets/labels/export"]
    before = [client.get(path).text for path in paths]

    source = backend
    moved = empty("moved", **as_settings(production.install() | {"ECGDX_SECRET": backend.secret.decode()}))
    for number, target in enumerate([moved, empty("home", secret=backend.secret.decode())]):
        back_up(source, tmp_path / f"backup-{number}")
        restore(target, tmp_path / f"backup-{number}")
        prepare(target)
        with TestClient(create_app(target), headers=bearer(key)) as there:
            assert [there.get(path).text for path in paths] == before
        source = target
    assert not (tmp_path / "backup-1" / "secret").exists()

    with TestClient(
        create_app(moved), headers=bearer(key)
    ) as there:  # its sequences go on where the rows end
        for answer in (
            there.post(f"/v1/datasets/{dataset}/files", files=recording),
            there.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}),
        ):
            run_job(moved, answer.json()["id"])
            assert there.get(f"/v1/jobs/{answer.json()['id']}").json()["status"] == "succeeded"


def test_the_commands_keep_the_secret_and_leave_out_an_upload(client, backend, empty, tmp_path):
    dataset = client.post("/v1/datasets", json={"name": "a", "task": "ecg"}).json()["id"]
    id = client.post(f"/v1/datasets/{dataset}/files", files={"files": ("a.csv", b"Jane Doe")}).json()["id"]
    folder = tmp_path / "backup"
    made = CliRunner().invoke(app, ["backup", str(folder), "--data-dir", str(backend.settings.data_dir)])
    assert "after a restore: 1" in made.output
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not any(b"Jane Doe" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert (
        CliRunner().invoke(app, ["restore", str(folder), "--data-dir", str(tmp_path / "new")]).exit_code == 0
    )
    restored = empty("new", admin_key="key")
    assert restored.secret == backend.secret
    with TestClient(create_app(restored), headers=bearer("key")) as there:
        assert there.get(f"/v1/jobs/{id}").json()["error"]["code"] == "not_in_backup"


def refused(action, *arguments):
    with pytest.raises(InputError) as refusal:
        action(*arguments)
    return refusal.value.code


def test_nothing_is_overwritten_and_no_partial_backup_is_left(backend, backup, empty, tmp_path):
    assert refused(back_up, backend, backup) == "backup_exists"
    assert refused(restore, backend, backup) == "install_exists"
    assert refused(restore, empty("other", secret="another"), backup) == "wrong_secret"
    assert refused(back_up, empty("unused"), tmp_path / "next") == "nothing_to_back_up"
    backend.blobs.delete("bundles")
    assert refused(back_up, backend, tmp_path / "next") == "missing_file"
    assert not list(tmp_path.glob("*next*"))


def test_a_damaged_or_later_backup_is_refused_and_the_target_stays_usable(backup, empty, tmp_path):
    target, table, manifest = empty("target"), backup / "tables" / "heads.jsonl", backup / "backup.json"
    rows, listed = table.read_bytes(), json.loads(manifest.read_text())
    assert refused(restore, target, tmp_path) == "not_a_backup"
    table.write_bytes(rows[:-9])
    assert refused(restore, target, backup) == "damaged_backup"
    table.write_bytes(rows)
    outside = {"files/../secret": listed["sha256"]["secret"]}
    for change, code in (({"revision": "9999"}, "newer_database"), ({"sha256": outside}, "damaged_backup")):
        manifest.write_text(json.dumps(listed | change))
        assert refused(restore, target, backup) == code
    manifest.write_text(json.dumps(listed))
    assert restore(target, backup).revision == listed["revision"]
