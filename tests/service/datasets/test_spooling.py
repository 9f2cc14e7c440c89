import random

import pytest

from benchmarks.timing import peak_mb
from service.jobs.files import scratch_key


def upload(client, contents):
    dataset = client.post("/v1/datasets", json={"name": "many"}).json()["id"]
    files = [("files", (f"{index}.dat", content)) for index, content in enumerate(contents)]
    response = client.post(f"/v1/datasets/{dataset}/files", files=files, headers={"Idempotency-Key": dataset})
    assert response.status_code == 202, response.text
    return response.json()["id"]


def test_each_file_is_staged_as_it_was_sent(client, backend):
    contents = [random.Random(size).randbytes(size) for size in (5, 0, 3 * 2**20, 1, 70_000, 0)]
    job = upload(client, contents)
    assert [backend.blobs.read(f"{scratch_key(job)}/{index}") for index in range(6)] == contents


@pytest.mark.embedded
def test_many_small_files_are_not_held_in_memory(serve):
    server = serve("--no-worker")
    upload(server.client, [b"warm"])
    before_mb = peak_mb(server.process.pid)
    upload(server.client, [bytes(900_000)] * 150)
    assert peak_mb(server.process.pid) - before_mb < 50
