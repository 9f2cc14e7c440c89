"""What only PostgreSQL, Redis and S3 bring about."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import event, select, text
from sqlalchemy.exc import DBAPIError

from ml.errors import InputError
from service.backend import Backend
from service.blobs import Blobs, is_unreachable
from service.database import after_rollback, is_down, lock
from service.rule_sets.operations import require_unchanged
from service.rule_sets.tables import RuleSetVersion
from service.settings import Settings
from service.startup import prepare
from service.versions.operations import add_version
from service.versions.tables import Head
from tests.service.calls import upload_dataset, wfdb_files
from tests.service.processes import until
from tests.service.production import HOST, as_settings, free_ports
from tests.synthetic import synthetic_signal

pytestmark = [pytest.mark.embedded, pytest.mark.xdist_group("production")]  # they use the servers in any run


@pytest.fixture
def settings(settings, production):
    return settings.model_copy(
        update=dict(Settings(**as_settings(production.install())))
        | {"data_dir": settings.data_dir, "admin_key": settings.admin_key, "lease_s": 1}
    )


def test_several_machines_can_set_up_one_install_at_once(settings):
    def start(_):
        with closing(Backend(settings)) as backend:
            prepare(backend)
            with backend.database.read() as session:
                return session.scalars(select(Head.latest_version)).all()

    with ThreadPoolExecutor(3) as pool:
        assert {version for versions in pool.map(start, range(3)) for version in versions} == {1}


def test_a_paused_writer_loses_its_locks_and_deletes_nothing_in_doubt(backend):
    locked, deleted = select(Head).with_for_update(), threading.Event()

    def pause():
        with backend.database.write() as paused:
            after_rollback(paused, deleted.set)
            paused.execute(locked)
            with backend.database.write() as other:
                assert other.scalars(locked).all()

    with pytest.raises(DBAPIError):
        pause()
    assert not deleted.is_set()


def test_a_write_to_a_read_only_server_gets_503_and_the_next_one_connects_anew(backend, client):
    backend.database.engine.dispose()

    @event.listens_for(backend.database.engine, "connect")
    def reach_a_standby(connection, _):
        connection.execute("SET default_transaction_read_only = on")
        connection.commit()

    assert client.get("/v1/datasets").status_code == 200
    refused = client.post("/v1/datasets", json={"name": "ward"})
    assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
    event.remove(backend.database.engine, "connect", reach_a_standby)
    assert client.post("/v1/datasets", json={"name": "ward"}).status_code == 201


def test_a_wait_for_a_lock_that_runs_out_counts_as_an_outage(backend):
    def wait():
        with backend.database.write() as session:
            assert session.scalar(text("SHOW lock_timeout")) == "30s"
            session.execute(text("SET LOCAL lock_timeout = 10"))
            lock(session, "held")

    with backend.database.write() as holder:
        lock(holder, "held")
        with pytest.raises(DBAPIError, match="lock timeout") as caught:
            wait()
    assert is_down(caught.value)


def test_a_save_with_if_match_and_one_without_do_not_deadlock(backend):
    def save(session):
        return add_version(session, RuleSetVersion(name="cardiology", text="", author="test")).version

    def save_alone():
        with backend.database.write() as session:
            return save(session)

    with ThreadPoolExecutor(1) as pool, backend.database.write() as session:
        require_unchanged(session, "cardiology", "*")
        other = pool.submit(save_alone)
        until(lambda: session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")))
        first = save(session)
    assert (first, other.result()) == (2, 3)


def test_a_nul_in_a_headers_codes_does_not_break_a_preview(client, finish, tmp_path):
    dataset = client.post("/v1/datasets", json={"name": "odd"}).json()["id"]
    (field, (name, header)), signal = wfdb_files(tmp_path, synthetic_signal(), ["Dx: AF,a~b"])
    files = [(field, (name, header.replace(b"~", b"\0"))), signal]
    assert finish(client.post(f"/v1/datasets/{dataset}/files", files=files))["status"] == "succeeded"
    draft = {"text": "AF -> heart_rate_bpm > 100", "dataset": dataset}
    assert client.post("/v1/rule-sets/preview", json=draft).json()["label_set"]["contradicted"] == 1


def test_a_snapshot_does_not_see_a_later_commit(backend):
    with backend.database.snapshot() as connection:
        before = connection.execute(select(Head)).all()
        with backend.database.write() as session:
            session.execute(text("UPDATE heads SET latest_version = 7"))
        assert connection.execute(select(Head)).all() == before


def test_deleting_an_upload_aborts_the_parts_that_a_killed_process_sent(backend):
    blobs = backend.blobs
    bucket, key, _ = blobs.fs.split_path(blobs.path("scratch/job/0"))
    blobs.fs.call_s3("create_multipart_upload", Bucket=bucket, Key=key)
    assert key in [upload["Key"] for upload in blobs.fs.list_multipart_uploads(bucket)]
    blobs.delete("scratch/job")
    assert key not in [upload["Key"] for upload in blobs.fs.list_multipart_uploads(bucket)]


def test_a_store_that_is_down_is_told_from_a_missing_file(backend, production):
    nowhere = {
        "endpoint_url": f"http://{HOST}:{free_ports(1)[0]}",
        "config_kwargs": {"retries": {"max_attempts": 0}},
    }
    with pytest.raises(Exception, match="connect") as down:
        Blobs("s3://ecgdx", production.storage_options | nowhere).read("file")
    with pytest.raises(FileNotFoundError) as missing:
        backend.blobs.read("file")
    assert (is_unreachable(down.value), is_unreachable(missing.value)) == (True, False)


@pytest.mark.parametrize("wrong", ["ECGDX_DATABASE_URL", "ECGDX_STORAGE_URL"])
def test_a_wrong_password_names_its_setting_and_is_not_shown(production, tmp_path, wrong):
    env = production.install()
    name = wrong.replace("STORAGE_URL", "STORAGE_OPTIONS")
    env[name] = env[name].replace(production.password, "mistyped")
    with closing(Backend(Settings(data_dir=tmp_path, **as_settings(env)))) as backend:
        with pytest.raises(InputError, match=wrong) as refusal:
            prepare(backend)
        assert "mistyped" not in refusal.value.message


def test_each_queue_has_a_worker_with_a_disk_of_its_own(serve, production, tmp_path):
    server = serve("--no-worker", **production.install(), ECGDX_PART_RECORDS="2")
    importer = server.add_worker("--queues", "cpu")
    dataset = upload_dataset(server.client, server.wait, tmp_path, 12)
    submitted = server.client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset})
    assert "--queues gpu" in submitted.json()["waiting"]["detail"]
    server.add_worker("--queues", "gpu")
    job = server.wait(submitted)
    assert len(server.client.get(job["result"]["results"]).text.splitlines()) == 12
    assert server.client.get("/v1/jobs", params={"parent": job["id"]}).json()["total"] == 6

    importer.process.terminate()
    assert importer.process.wait(30) == 0
    until(
        lambda: (
            [worker["queues"] for worker in server.client.get("/v1/workers").json()["items"]] == [["gpu"]]
        ),
        5,
    )
    assert sorted(path.name for path in tmp_path.glob("worker-*/*")) == [".gitignore"] * 2 + ["cache"] * 2
