"""The life of a job, with handlers made for the test."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from ml.errors import InputError
from service.database import new_id, now
from service.jobs import kinds, runner
from service.jobs.files import scratch_key, work_root
from service.jobs.operations import MAX_OUTAGES, submit
from service.jobs.runner import run_job
from service.jobs.staging import hand_over, staging
from service.jobs.sweeper import sweep
from service.jobs.tables import Job, Staging
from service.versions.tables import Head
from service.worker import Shift
from tests.service.calls import refusal, skip_pause
from tests.service.processes import until


@pytest.fixture
def queue(backend, monkeypatch):
    """`queue(handler)` submits a job with a staged upload, and returns its id."""
    monkeypatch.setattr(runner, "HEARTBEAT_S", 0.02)
    monkeypatch.setitem(kinds.KINDS, "test", "service.jobs.kinds:under_test")

    def queue(handler):
        monkeypatch.setattr(kinds, "under_test", handler, raising=False)
        with staging(backend) as id:
            backend.blobs.write(f"{scratch_key(id)}/upload", b"Jane Doe")
            with backend.database.write() as session:
                hand_over(session, id)
                return submit(backend, session, "test", {}, "test", id=id).id

    return queue


def leftovers(backend):
    stored = [backend.blobs.read(key) for name in ("scratch", "outputs") for key in backend.blobs.keys(name)]
    return sorted([*stored, *(path.read_bytes() for path in work_root(backend).glob("*/file"))])


def rows_made(backend):
    with backend.database.read() as session:
        return session.scalars(select(Head.name).filter_by(kind="made")).all()


def messages(backend):
    with backend.broker.celery.connection() as connection, connection.channel() as channel:
        return channel.queue_purge("cpu")


def make(context, name="output"):
    context.backend.blobs.write(f"{context.output}/file", name.encode())
    (context.workdir / "file").write_bytes(b"work")

    def finish(session):
        session.add(Head(kind="made", name=name, active_version=1, latest_version=1))
        return {"made": name}

    return finish


def run_until_stopped(context):
    make(context)
    context.metrics.append({"epoch": 1})
    while True:
        context.progress(0.25)
        time.sleep(0.01)


def test_a_job_runs_once_however_often_its_message_comes(backend, client, queue):
    id = queue(make)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: run_job(backend, id), range(8)))
    job = client.get(f"/v1/jobs/{id}").json()
    assert (job["status"], job["progress"], job["attempts"]) == ("succeeded", 1, 1)
    assert (job["result"], job["error"]) == ({"made": "output"}, None)
    assert (rows_made(backend), leftovers(backend)) == (["output"], [b"output"])
    assert refusal(client.post(f"/v1/jobs/{id}/cancel")) == (409, "job_finished")


def test_the_message_is_sent_only_after_the_commit(backend):
    with backend.database.write() as session:
        submit(backend, session, "test", {}, "test")
        assert messages(backend) == 0
    assert messages(backend) == 1


@pytest.mark.parametrize("when", ["running", "finishing"])
@pytest.mark.parametrize(
    ("error", "code"),
    [
        (InputError("too_few_records", "Send more."), "too_few_records"),
        (MemoryError(), "out_of_memory"),
        (RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB."), "out_of_memory"),
        (KeyError("Jane Doe"), "internal_error"),
    ],
)
def test_a_failed_job_says_why_and_leaves_nothing(backend, client, queue, error, code, when):
    def handler(context):
        finish = make(context)
        if when == "running":
            raise error

        def fail(session):
            finish(session)
            session.flush()
            raise error

        return fail

    id = queue(handler)
    run_job(backend, id)
    job = client.get(f"/v1/jobs/{id}")
    assert (job.json()["status"], job.json()["error"]["code"], job.json()["result"]) == ("failed", code, None)
    log = client.get(f"/v1/jobs/{id}/logs")
    assert "Jane" not in job.text + log.text
    assert log.json()["items"][-1]["message"] == f"Failed. {job.json()['error']['detail']}"
    assert ("test_runner.py" in log.text) == (code == "internal_error")
    assert (rows_made(backend), leftovers(backend)) == ([], [])


def test_torch_running_out_of_memory_is_told_from_its_other_errors(backend, client, queue):
    import torch

    id = queue(lambda context: torch.empty(2**60, dtype=torch.uint8))
    run_job(backend, id)
    assert client.get(f"/v1/jobs/{id}").json()["error"]["code"] == "out_of_memory"


@pytest.mark.parametrize(
    ("error", "attempts", "code"),
    [
        (ConnectionError(), MAX_OUTAGES, "storage_unavailable"),
        (OSError(errno.ENOSPC, "No space left on device"), 3, "disk_full"),
    ],
)
def test_a_passing_fault_is_retried_after_a_pause_but_not_for_ever(
    backend, client, queue, error, attempts, code
):
    def handler(context):
        raise error

    id = queue(handler)
    Shift(backend, ["cpu"]).show_life()
    run_job(backend, id)
    run_job(backend, id)
    job = client.get(f"/v1/jobs/{id}").json()
    assert (job["status"], job["attempts"], job["waiting"]["code"]) == ("queued", 1, "retrying")
    assert leftovers(backend) == [b"Jane Doe"]
    for _ in range(attempts + 1):
        skip_pause(backend)
        run_job(backend, id)
    job = client.get(f"/v1/jobs/{id}").json()
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", attempts, code)
    assert leftovers(backend) == []


def test_a_run_that_gains_an_epoch_each_time_outlives_any_number_of_faults(backend, client, queue):
    def handler(context):
        context.metrics.append({})
        until(lambda: client.get(f"/v1/jobs/{context.id}").json()["metrics"] == context.metrics)
        if len(context.metrics) < 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        return make(context)

    id = queue(handler)
    for _ in range(5):
        run_job(backend, id)
        skip_pause(backend)
    assert client.get(f"/v1/jobs/{id}").json()["status"] == "succeeded"


def test_cancelling_a_queued_job(backend, client, queue):
    id = queue(make)
    assert client.post(f"/v1/jobs/{id}/cancel").json()["status"] == "cancelled"
    run_job(backend, id)
    assert (rows_made(backend), leftovers(backend)) == ([], [])
    assert [job["id"] for job in client.get("/v1/jobs?status=cancelled").json()["items"]] == [id]
    assert client.get("/v1/jobs?status=queued").json()["total"] == 0


def test_a_running_job_shows_its_progress_and_can_be_cancelled(backend, client, queue):
    id = queue(run_until_stopped)
    worker = threading.Thread(target=run_job, args=(backend, id), daemon=True)
    worker.start()
    until(lambda: client.get(f"/v1/jobs/{id}").json()["progress"] == 0.25)
    sweep(backend)
    assert leftovers(backend) == [b"Jane Doe", b"output", b"work"]
    job = client.post(f"/v1/jobs/{id}/cancel").json()
    assert (job["status"], job["metrics"]) == ("running", [{"epoch": 1}])
    worker.join(60)
    assert client.get(f"/v1/jobs/{id}").json()["status"] == "cancelled"
    assert leftovers(backend) == []


def test_a_job_cancelled_at_its_last_moment_stores_nothing(backend, client, queue):
    def handler(context):
        client.post(f"/v1/jobs/{context.id}/cancel")
        return make(context)

    id = queue(handler)
    run_job(backend, id)
    assert client.get(f"/v1/jobs/{id}").json()["status"] == "cancelled"
    assert (rows_made(backend), leftovers(backend)) == ([], [])


def test_a_stopping_worker_hands_its_job_back_at_no_cost(backend, client, queue):
    stopping = threading.Event()
    id = queue(lambda context: stopping.set() or run_until_stopped(context))
    for _ in range(4):
        stopping.clear()
        run_job(backend, id, stopping)
    job = client.get(f"/v1/jobs/{id}").json()
    assert (job["status"], job["attempts"]) == ("queued", 4)
    assert b"Jane Doe" in leftovers(backend)


@pytest.fixture
def paused(backend, queue, monkeypatch):
    """Makes the running attempt look like a worker that was paused past its lease, and sweeps."""
    monkeypatch.setattr(runner, "HEARTBEAT_S", 3600)

    def pause():
        with backend.database.write() as session:
            session.execute(update(Job).values(heartbeat_at=now() - timedelta(hours=1)))
        sweep(backend)

    return pause


def test_a_worker_that_lost_its_claim_cannot_write(backend, client, queue, paused):
    attempts = []

    def handler(context):
        attempts.append(context)
        if len(attempts) == 2:
            return make(context, "second")
        paused()
        run_job(backend, context.id)
        context.workdir.mkdir()
        return make(context, "first")

    id = queue(handler)
    run_job(backend, id)
    assert client.get(f"/v1/jobs/{id}").json()["result"] == {"made": "second"}
    assert (rows_made(backend), leftovers(backend)) == (["second"], [b"second"])


def test_a_job_that_kills_every_worker_fails_in_the_end(backend, client, queue, paused):
    id = queue(lambda context: (make(context), paused())[0])
    for _ in range(5):
        run_job(backend, id)
    job = client.get(f"/v1/jobs/{id}").json()
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 3, "worker_lost")
    assert (rows_made(backend), leftovers(backend)) == ([], [])


def test_a_worker_needs_no_message_and_takes_only_from_its_queues(backend, client, queue):
    id = queue(make)
    assert messages(backend) == 1
    Shift(backend, ["gpu"]).work()
    assert rows_made(backend) == []
    Shift(backend, ["cpu"]).work()
    assert client.get(f"/v1/jobs/{id}").json()["status"] == "succeeded"


def test_a_stopping_worker_hands_back_a_job_that_is_stuck_in_one_step(backend, client, queue, monkeypatch):
    monkeypatch.setattr("service.worker.GRACE_S", 0.1)
    shift, started, unstuck = Shift(backend, ["cpu"]), threading.Event(), threading.Event()
    id = queue(lambda context: (make(context), started.set(), unstuck.wait())[0])
    shift.show_life()
    with ThreadPoolExecutor() as pool:
        pool.submit(shift.work)
        started.wait()
        running = [worker["job"] for worker in client.get("/v1/workers").json()["items"]]
        shift.stop()
        unstuck.set()
    job = client.get(f"/v1/jobs/{id}").json()
    assert (running, job["status"], job["waiting"]["code"]) == ([id], "queued", "no_worker")
    assert (rows_made(backend), leftovers(backend)) == ([], [b"Jane Doe"])


def test_an_upload_is_gone_by_the_time_that_its_job_is_seen_to_have_ended(backend, client, queue):
    id = queue(make)
    with backend.database.write() as session:  # by a worker that died before it could clean up
        session.execute(update(Job).values(status="failed", finished_at=now()))
    assert client.get(f"/v1/jobs/{id}").json()["status"] == "failed"
    assert leftovers(backend) == []


def test_an_upload_that_stalled_past_its_lease_is_never_acknowledged(backend):
    with staging(backend) as id:
        backend.blobs.write(f"{scratch_key(id)}/upload", b"Jane Doe")
        with backend.database.write() as session:
            session.execute(update(Staging).values(heartbeat_at=now() - timedelta(hours=1)))
        sweep(backend)
        with pytest.raises(TimeoutError), backend.database.write() as session:
            hand_over(session, id)
    assert leftovers(backend) == []


def test_the_sweeper_deletes_what_a_killed_process_left(backend, queue):
    ended = queue(make)
    with backend.database.write() as session:
        session.execute(update(Job).filter_by(id=ended).values(status="failed"))
    backend.blobs.write(f"{scratch_key(new_id())}/upload", b"staged by a process that died")
    backend.blobs.write(scratch_key("0-notes.txt"), b"not ours")
    for name, content in ((f"{new_id()}-x", b"Jane Doe"), ("thesis", b"not ours")):
        (work_root(backend) / name).mkdir()
        (work_root(backend) / name / "file").write_bytes(content)
    with staging(backend) as id:
        backend.blobs.write(f"{scratch_key(id)}/upload", b"being staged")
        sweep(backend)
    assert leftovers(backend) == [b"being staged", b"not ours", b"not ours"]
