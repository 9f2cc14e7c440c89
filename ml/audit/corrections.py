"""An audit as a file, and the label set that accepting its corrections makes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace

import numpy as np
from pydantic_core import from_json, to_json

from ml.arrays import NOT_ASSESSED
from ml.audit.entries import Entry
from ml.errors import InputError
from ml.labels.label_set import LabelSet
from ml.tables import write_csv

ENTRIES = "entries.jsonl"


def dump_entries(entries: Iterable[Entry]) -> bytes:
    return b"".join(to_json(vars(entry)) + b"\n" for entry in entries)


def load_entries(content: bytes) -> list[Entry]:
    return [Entry(**from_json(line)) for line in content.splitlines()]


def entries_csv(entries: Iterable[Entry]) -> Iterator[str]:
    yield from write_csv([[field.name for field in fields(Entry)]])
    yield from write_csv(
        [";".join(value) if isinstance(value, list) else value for value in vars(entry).values()]
        for entry in entries
    )


def choose(entries: Sequence[Entry], records: Sequence[str] | None, top: int | None) -> list[Entry]:
    """Those that correct something, among these records, or the first `top`, or else all."""
    if records is not None:
        audited, wanted = {entry.record for entry in entries}, set(records)
        if unknown := [number for number, name in enumerate(records, 1) if name not in audited]:
            raise InputError(
                "unknown_recording",
                f"The audit lacks {len(unknown)} of these records, first number {unknown[0]} in the list. "
                "Name them as its entries do.",
            )
        entries = [entry for entry in entries if entry.record in wanted]
    return [entry for entry in entries[:top] if entry.corrects]


def accept(label_set: LabelSet, entries: Iterable[Entry]) -> LabelSet:
    """A copy with these entries' suggestions. What was not assessed stays so."""
    suggested = {entry.record: entry.suggested for entry in entries}
    states, labels = label_set.states.copy(), label_set.labels
    for row, record in enumerate(label_set.records):
        if record in suggested:
            present = [label in suggested[record] for label in labels]
            states[row] = np.where(states[row] == NOT_ASSESSED, NOT_ASSESSED, present)
    return replace(label_set, states=states)
