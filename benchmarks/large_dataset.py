"""Lists, reports, previews and an audit's ranking, on a dataset of PTB-XL's size and on one ten times that.

    python -m benchmarks.large_dataset [COUNT...]

The records, their labels and the audit's predictions are made up, and there are no signals. Every call goes
to a real `ecgdx serve` on SQLite.
"""

import hashlib
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import peak_mb, print_header, print_row, seconds
from ml.audit.corrections import ENTRIES, dump_entries
from ml.audit.entries import rank_records
from ml.datasets.dataset import Record, RecordList
from ml.datasets.importing import SHARD_RECORDS, Imported
from ml.rules.builtin import built_in
from ml.tasks import MEASUREMENTS
from service.backend import Backend
from service.datasets.operations import open_label_set, select_data
from service.datasets.records import add_records
from service.datasets.tables import DatasetRow
from service.jobs.files import output_key
from service.jobs.tables import Job
from service.settings import Settings
from tests.service.processes import Server

RHYTHMS = np.array(["NSR", "SB", "STach", "AF", "AFL", "SA"])
OTHERS = np.array(
    ["RBBB", "LBBB", "IRBBB", "IAVB", "LAD", "RAD", "LAnFB", "TAb", "TInv", "QAb", "VPB", "SVPB"]
)
DRAFT = "AF -> not NSR\nNSR -> heart_rate_bpm < 100\nLBBB -> qrs_ms >= 120"


def name(index):
    return f"records/{index // 1000:03}/{index:06}"


def make_records(backend, count, random):
    values = random.normal([75, 160, 95, 400, 420, 30], [15, 20, 15, 30, 20, 40], (count, 6)).round().tolist()
    records = RecordList(
        Record(
            name(index),
            hashlib.sha256(name(index).encode()).hexdigest(),
            f"{index // SHARD_RECORDS}.shard",
            0,
            0,
            dict(zip(MEASUREMENTS, row, strict=True)),
        )
        for index, row in enumerate(values)
    )
    with backend.database.write() as session:
        session.add(dataset := DatasetRow(name="large", task="ecg", author="benchmark"))
        session.flush()
        add_records(session, dataset, Imported(records), "nowhere")
    return dataset.id


def label_table(count, random):
    rhythms = random.choice(RHYTHMS, count, p=[0.7, 0.1, 0.05, 0.08, 0.02, 0.05])
    others = random.random((count, len(OTHERS))) < 0.06
    rows = (f"{i:06},{i * 6 // 7},{';'.join([rhythms[i], *OTHERS[others[i]]])}\n" for i in range(count))
    return "".join(["record,patient_id,labels\n", *rows]).encode()


def make_audit(backend, dataset, random):
    """A finished audit's id, and the seconds that it took after its training."""
    with backend.database.write() as session:
        data = select_data(session, dataset, None, labelled=True)
        job = Job(
            id="0" * 32, kind="audit", queue="cpu", author="benchmark", spec={"data": data.model_dump()}
        )
        job.status, job.claim, job.cleaned = "succeeded", "benchmark", True
        session.add(job)
    label_set = open_label_set(backend, data)
    logits = (5 * label_set.states - 4 + random.normal(0, 1.5, label_set.states.shape)).astype(np.float32)
    start = time.perf_counter()
    entries = rank_records(label_set, np.arange(len(logits)), logits, built_in("cardiology"), {})
    backend.blobs.write(f"{output_key(job.id, job.claim)}/{ENTRIES}", dump_entries(entries))
    return job.id, time.perf_counter() - start


def measure(count, scratch):
    random, figures = np.random.default_rng(0), {}
    with (
        Server(scratch, "--no-worker") as server,
        closing(Backend(Settings(data_dir=server.data_dir))) as backend,
    ):

        def call(title, method, path, repeats=1, **options):
            took_s = seconds(
                lambda: server.client.request(method, path, **options).raise_for_status(), repeats
            )
            figures[title] = f"{1000 * took_s:,.0f} ms"

        dataset = make_records(backend, count, random)
        url, table = f"/v1/datasets/{dataset}", {"file": ("labels.csv", label_table(count, random))}
        call("Recordings, the first 100", "GET", f"{url}/recordings", 5)
        call("Recordings, the last 100", "GET", f"{url}/recordings?offset={count - 100}", 5)
        call("Adding a label table", "POST", f"{url}/label-sets", files=table)
        call("The dataset's report, at first", "GET", f"{url}/report")
        call("The dataset's report, again", "GET", f"{url}/report", 3)
        call("Exporting the label set", "GET", f"{url}/label-sets/labels/export")
        call("Previewing rules", "POST", "/v1/rule-sets/preview", json={"text": DRAFT, "dataset": dataset})
        audit, ranking_s = make_audit(backend, dataset, random)
        figures["An audit, after its training"] = f"{1000 * ranking_s:,.0f} ms"
        call("An audit's entries, at first", "GET", f"/v1/audits/{audit}/entries")
        call("An audit's entries, the next 100", "GET", f"/v1/audits/{audit}/entries?offset=100", 3)
        figures["The API's peak memory"] = f"{peak_mb(server.process.pid):.0f} MB"
        server.log.write_text("")  # or it would be printed
    return figures


def main():
    counts, columns = [int(count) for count in sys.argv[1:]] or [20_000, 200_000], []
    for count in counts:
        with TemporaryDirectory() as scratch:
            columns.append(measure(count, Path(scratch)))
    print_header("Call", *(f"{count:,} records" for count in counts))
    for title in columns[0]:
        print_row(title, *(column[title] for column in columns))


if __name__ == "__main__":
    main()
