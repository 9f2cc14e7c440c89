"""Uploads through a relay on this machine, which breaks real connections."""

import os
import selectors
import shutil
import socket
import socketserver
import threading
from contextlib import suppress

import pytest

import ecgdx
from ecgdx.client.batches import divide, files_of
from ml.tasks import get_task
from tests.pictures import write_voc
from tests.service.processes import ADMIN_KEY
from tests.synthetic import write_dataset

RECORD_BYTES = 24_000
THREE_RECORDS_MIB = 3 * RECORD_BYTES / 2**20


class Pipe(socketserver.BaseRequestHandler):
    def handle(self):
        relay = self.server
        with (
            socket.create_connection(relay.target) as far,
            selectors.DefaultSelector() as ends,
            suppress(OSError),
        ):
            ends.register(self.request, selectors.EVENT_READ)
            ends.register(far, selectors.EVENT_READ)
            while data := (end := ends.select()[0][0].fileobj).recv(4096):
                relay.sent += len(data) * (end is not far)
                if relay.breaks(data):
                    return
                (self.request if end is far else far).sendall(data)


@pytest.fixture
def relay(server):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Pipe) as relay:
        relay.target, relay.sent = ("127.0.0.1", server.client.base_url.port), 0
        relay.url, relay.breaks = f"http://127.0.0.1:{relay.server_address[1]}", lambda data: False
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        yield relay
        relay.shutdown()


@pytest.fixture
def folder(tmp_path):
    write_dataset(tmp_path / "set", 12).unlink()
    return tmp_path / "set"


def test_an_upload_cut_in_its_third_batch_resumes_there(client, relay, folder, journals):
    dataset, shown = client.datasets.create("cut").id, []
    relay.breaks = lambda data: relay.sent > 8 * RECORD_BYTES
    with ecgdx.Client(relay.url, ADMIN_KEY, retry_for_s=0.3) as first, pytest.raises(ecgdx.Unreachable):
        first.datasets.upload(dataset, folder, batch_mib=THREE_RECORDS_MIB)
    assert len(list(client.jobs.list(dataset=dataset))) == 2
    [journal] = journals.iterdir()
    assert not any(secret in journal.read_text() for secret in (ADMIN_KEY, "r0000"))

    relay.breaks, relay.sent = lambda data: False, 0
    with ecgdx.Client(relay.url, ADMIN_KEY) as second:
        jobs = second.datasets.upload(dataset, folder, shown.append, THREE_RECORDS_MIB)
    assert 6 * RECORD_BYTES < relay.sent < 8 * RECORD_BYTES
    assert {job.id for job in jobs} == {job.id for job in client.jobs.list(dataset=dataset)}
    assert [record.name for record in client.datasets.recordings(dataset)] == [f"r{n:05}" for n in range(12)]
    assert shown == sorted(shown)
    assert shown[-1] == 1
    assert not list(journals.iterdir())


def test_a_lost_answer_makes_no_second_job_and_no_second_dataset(client, relay, folder):
    losses = [b"HTTP/1.1 202", b"HTTP/1.1 201"]
    relay.breaks = lambda data: data[:12] in losses and not losses.remove(data[:12])
    with ecgdx.Client(relay.url, ADMIN_KEY) as flaky:
        with pytest.raises(ecgdx.Unreachable, match="may have done what was asked"):
            flaky.datasets.create("lost")
        [dataset] = (one.id for one in client.datasets.list() if one.name == "lost")
        [job] = flaky.datasets.upload(dataset, folder)
    assert losses == []
    assert [one.id for one in client.jobs.list(dataset=dataset)] == [job.id]
    assert job.result["recordings"] == 12


def test_a_batch_of_bad_files_fails_only_an_upload_of_nothing_else(client, folder):
    (folder / "bad").mkdir()
    (folder / "bad/a.dcm").write_bytes(bytes(4 * RECORD_BYTES))
    dataset = client.datasets.create("bad").id
    with pytest.raises(ecgdx.JobFailed, match="No recording could be read"):
        client.datasets.upload(dataset, folder / "bad")
    bad, *good = client.datasets.upload(
        dataset, folder, batch_mib=THREE_RECORDS_MIB, not_assessed=["r00011*=AF"]
    )
    assert (bad.error.code, good[-1].result["recordings"]) == ("no_recordings", 12)


def test_annotations_reach_pictures_of_earlier_batches(client, tmp_path):
    write_voc(tmp_path / "voc", trainval=range(4), test=range(4, 6))
    dataset = client.datasets.create("pictures", "voc").id
    assert len(client.datasets.upload(dataset, tmp_path / "voc", batch_mib=0.002)) > 1
    assert [labels.records for labels in client.datasets.label_sets(dataset)] == [6]
    assert client.datasets.trace(dataset, next(client.datasets.recordings(dataset)).name)[:2] == b"\xff\xd8"


def test_a_recordings_files_stay_together_and_annotations_go_last(folder):
    (folder / "r00011.dat").rename(folder / "Signal.DAT")
    (folder / "r00011.hea").write_text(
        (folder / "r00011.hea").read_text().replace("r00011.dat", "signal.dat")
    )
    for name in ("r00000.pdf", "Annotations.zip", ".DS_Store"):
        (folder / name).touch()
    os.utime(folder / "r00000.dat", (0, 0))  # older than a zip can say
    batches = divide(folder, get_task("ecg"), 1)
    assert [sorted(batch.paths) for batch in batches[::11]] == [
        ["r00000.dat", "r00000.hea", "r00000.pdf"],
        ["Annotations.zip", "Signal.DAT", "r00011.hea"],
    ]
    assert sorted(files_of(folder / "r00000.hea")) == ["r00000.dat", "r00000.hea"]
    assert sorted(files_of(folder / "r00011.hea")) == ["Signal.DAT", "r00011.hea"]
    with batches[0].packed() as (_, one), batches[0].packed() as (_, again):
        assert one.seek(0) == again.seek(0)
        assert one.read() == again.read() != b""
    before = batches[0].digest()
    shutil.copy(folder / "r00001.dat", folder / "r00000.dat")
    assert batches[0].digest() != before
