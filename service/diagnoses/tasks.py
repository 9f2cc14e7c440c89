"""The job that diagnoses a whole dataset. A large one is split into parts, for all workers to share."""

import json
import math
import shutil
from collections import Counter
from collections.abc import Iterator

from sqlalchemy import select

from ml.datasets.dataset import Dataset, RecordList
from ml.inference.batch import diagnose_dataset, format_results
from service.blobs import CHUNK_BYTES
from service.database import Json
from service.datasets.operations import read_records
from service.datasets.tables import RecordRow
from service.jobs.context import Delegation, Finish, JobContext
from service.jobs.files import scratch_key
from service.jobs.inputs import Inputs
from service.jobs.operations import finished_parts

FORMATS = ("jsonl", "csv")


def run_predict(context: JobContext) -> Finish | Delegation:
    spec, inputs = context.spec, Inputs(context)
    if parts := finished_parts(context.backend, context.id):
        counts = _join(context, [part.result or {} for part in parts])
    elif len(spans := _spans(context, inputs)) > 1:
        return Delegation("slice", [{"index": index, "ids": span} for index, span in enumerate(spans)])
    else:
        counts = _predict(context, inputs, inputs.dataset(), f"{context.output}/results")
    results = f"/v1/jobs/{context.id}/results"
    return lambda session: {
        "model": spec["model"],
        "rule_set": spec["rule_set"],
        **counts,
        "results": results,
    }


def run_slice(context: JobContext) -> Finish:
    inputs, part, blobs = Inputs(context), context.spec["part"], context.backend.blobs
    with context.backend.database.read() as session:
        records = RecordList(read_records(session, inputs.data.dataset, RecordRow.id.between(*part["ids"])))
    dataset = Dataset(inputs.data.task, records, blobs.fs, blobs.root)
    counts = _predict(context, inputs, dataset, f"{scratch_key(context.spec['parent'])}/{part['index']}")
    return lambda session: counts


def _spans(context: JobContext, inputs: Inputs) -> list[tuple[int, int]]:
    """The first and last row of each part. The parts are of one size."""
    query = select(RecordRow.id).filter_by(dataset=inputs.data.dataset).order_by(RecordRow.id)
    with context.backend.database.read() as session:
        ids = session.scalars(query.where(RecordRow.revision <= inputs.data.revision)).all()
    count = math.ceil(len(ids) / context.backend.settings.part_records)
    return [(ids[len(ids) * n // count], ids[len(ids) * (n + 1) // count - 1]) for n in range(count)]


def _predict(context: JobContext, inputs: Inputs, dataset: Dataset, stem: str) -> Json:
    """Both formats are written here, so that a download costs the API no more than a copy."""
    model, blobs, name = inputs.model(), context.backend.blobs, context.spec["rule_set"]
    findings: Counter[str] = Counter()
    refused: Counter[str] = Counter()

    def counted() -> Iterator[Json]:
        for row in diagnose_dataset(dataset, model, inputs.rule_set(), name, context.progress):
            if "error" in row:
                refused[row["code"]] += 1
            findings.update(finding["label"] for finding in row.get("findings", ()))
            yield row

    with blobs.create(f"{stem}.jsonl") as file:
        for line in format_results(counted(), model.labels, "jsonl"):
            file.write(line.encode())
    with blobs.open(f"{stem}.jsonl") as lines, blobs.create(f"{stem}.csv") as file:
        for line in format_results(map(json.loads, lines), model.labels, "csv"):
            file.write(line.encode())
    return {
        "records": len(dataset.records),
        "refused": dict(refused),
        "findings": dict(findings.most_common()),
    }


def _join(context: JobContext, counts: list[Json]) -> Json:
    blobs = context.backend.blobs
    for format in FORMATS:
        with blobs.create(f"{context.output}/results.{format}") as whole:
            for index in range(len(counts)):
                context.progress(0)
                with blobs.open(f"{context.scratch}/{index}.{format}") as part:
                    if format == "csv" and index:
                        part.readline()
                    shutil.copyfileobj(part, whole, CHUNK_BYTES)
    joined: Json = {"records": sum(own["records"] for own in counts)}
    for name in ("refused", "findings"):
        joined[name] = dict(sum((Counter(own[name]) for own in counts), Counter[str]()).most_common())
    return joined
