"""Requests that many tests make, on any client."""

import shutil
from pathlib import Path

from sqlalchemy import update

from service.backups.layout import stored_tables
from service.jobs.tables import Job
from tests.synthetic import write_dataset, write_wfdb


def wfdb_files(folder, signal_mv, comments=()):
    header = write_wfdb(folder / "sent", "ecg", signal_mv, 500, comments)
    return [("files", (path.name, path.read_bytes())) for path in (header, header.with_suffix(".dat"))]


def upload_dataset(client, wait, folder, count):
    """A learnable set, sent as an archive and a label table. Returns the dataset's id."""
    table = write_dataset(folder / "set", count).rename(folder / "labels.csv")
    archive = Path(shutil.make_archive(folder / "set", "zip", folder / "set"))
    dataset = client.post("/v1/datasets", json={"name": "made-up", "task": "ecg"}).json()["id"]
    job = wait(
        client.post(f"/v1/datasets/{dataset}/files", files={"files": ("set.zip", archive.read_bytes())})
    )
    assert job["status"] == "succeeded", job
    labels = client.post(f"/v1/datasets/{dataset}/label-sets", files={"file": ("t.csv", table.read_bytes())})
    assert labels.status_code == 201, labels.text
    return dataset


def everything_stored(backend):
    """Every row, every stored file and every file in the data folder, as bytes to search."""
    with backend.database.snapshot() as connection:
        rows = [row for table in stored_tables(connection) for row in connection.execute(table.select())]
    values = [value if isinstance(value, bytes) else str(value).encode() for row in rows for value in row]
    files = [key.encode() + backend.blobs.read(key) for key in backend.blobs.keys("")]
    local = [path.read_bytes() for path in backend.settings.data_dir.rglob("*") if path.is_file()]
    return b"\n".join([*values, *files, *local])


def skip_pause(backend):
    """Lets every job that waits for another attempt have it now."""
    with backend.database.write() as session:
        session.execute(update(Job).values(not_before=None))


def refusal(response):
    """The status and code of a problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]
