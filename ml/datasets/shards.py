"""Reading a batch of files into one shard. This is the work that an import shares among processes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from ml.batching import handfuls
from ml.datasets.dataset import Record
from ml.datasets.identity import hash_patient, hash_visits
from ml.errors import InputError, Notice
from ml.files import FolderFiles
from ml.labels.options import Mask
from ml.tasks import Hints, Sample, Task, get_task


@dataclass(frozen=True)
class Origin:
    """Where files come from, and what is known of them all."""

    task: str
    folder: Path
    key: bytes = field(repr=False)
    """For the hashes of patient ids."""
    hints: Hints = field(default_factory=Hints)
    follow_links: bool = False
    prefix: str = ""
    """A folder that the records' names go under."""
    not_assessed: tuple[Mask, ...] = ()
    pseudonyms: bool = False
    """Whether to hide the names of files and folders that say who the patient is."""


@dataclass(frozen=True)
class Order:
    """What to make one shard of."""

    entries: Sequence[tuple[str, str]]
    """Paths, with their records' names."""
    known: Mapping[str, str]
    """The digests of those names that are taken."""
    shard: Path


@dataclass
class Batch:
    shard: Path
    records: list[Record] = field(default_factory=list)
    repeats: list[Record] = field(default_factory=list)
    """Records that the dataset already has, by name and signal. The shard does not hold them."""
    refused: list[tuple[str, Notice]] = field(default_factory=list)
    opened: set[str] = field(default_factory=set)
    """The files that went into a sample."""


class _WatchedFiles(FolderFiles):
    def __init__(self, origin: Origin) -> None:
        super().__init__(origin.folder, origin.follow_links)
        self.opened: set[str] = set()

    def __getitem__(self, name: str) -> bytes:
        content = super().__getitem__(name)
        self.opened.add(name)
        return content


def name_taken(name: str) -> Notice:
    return Notice(
        "name_taken",
        f"The dataset has another recording called {name}. Delete it, or import this one with a prefix.",
    )


def write_shard(origin: Origin, order: Order) -> Batch:
    task, files, batch = get_task(origin.task), _WatchedFiles(origin), Batch(order.shard)
    samples = (((path, name), _attempt(task.read, path, files, origin.hints)) for path, name in order.entries)
    with order.shard.open("wb") as out:
        for (path, name), sample in chain.from_iterable(handfuls(samples)):
            described = sample if isinstance(sample, Notice) else _attempt(_describe, task, sample, origin)
            if isinstance(described, Notice):
                batch.refused.append((path, described))
                continue
            payload, facts = described
            masked = tuple(
                label for mask in origin.not_assessed if mask.covers(name) for label in mask.labels
            )
            record = Record(
                name=name,
                shard=order.shard.name,
                offset=out.tell(),
                size=len(payload),
                not_assessed=masked,
                **facts,
            )
            if name not in order.known:
                out.write(payload)
                batch.records.append(record)
            elif order.known[name] == record.digest:
                batch.repeats.append(record)
            else:
                batch.refused.append((path, name_taken(name)))
    batch.opened = files.opened
    return batch


def _attempt[T](step: Callable[..., T], *arguments: object) -> T | Notice:
    try:
        return step(*arguments)
    except InputError as error:
        return error.notice
    except ImportError:
        raise
    except Exception as error:
        # Its text may quote the file, and so a patient.
        return Notice("unreadable_file", f"The file could not be read ({type(error).__name__}).")


def _describe(task: Task[Any], sample: Sample, origin: Origin) -> tuple[bytes, dict[str, Any]]:
    examination = task.examine(sample)
    patient = hash_patient(origin.key, sample.patient_id)
    return task.encode(sample), {
        "digest": task.digest(sample),
        "measurements": {
            name: float(value) if value is not None and math.isfinite(value) else None
            for name, value in examination.measurements.items()
        },
        "patient": patient,
        "visits": hash_visits(origin.key, patient, sample.acquired_at),
        "age_years": sample.age_years,
        "sex": sample.sex,
        "refusal": examination.refusal,
        "warnings": tuple(warning.code for warning in examination.warnings),
        "coded_labels": sample.coded_labels,
    }
