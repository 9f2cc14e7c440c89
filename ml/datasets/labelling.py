"""Label sets for a dataset's records: from a table, or from the codes in the files themselves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ml.arrays import PRESENT
from ml.datasets.clues import looks_personal, mentions
from ml.datasets.dataset import Record
from ml.datasets.identity import hash_patient
from ml.datasets.joining import Join, join_alone, join_rows
from ml.datasets.names import Miss
from ml.datasets.pseudonyms import PSEUDONYM
from ml.errors import InputError, Notice
from ml.labels.assembly import MAX_LABEL_LENGTH, Assembled, assemble
from ml.labels.cells import UNKNOWN, Marks, read_fold, read_list, read_split
from ml.labels.label_set import LabelSet, Split
from ml.labels.options import LabelOptions
from ml.labels.shapes import Source, read_sources
from ml.labels.table import Table, column_key, read_table
from ml.labels.vocabulary import OWN, lookup
from ml.listing import listing
from ml.tasks import get_task


@dataclass(frozen=True, eq=False)
class Labelling:
    label_set: LabelSet
    reading: dict[str, Any]
    """How the columns, spellings and rows were read, as JSON values."""


def for_task(options: LabelOptions, task: str) -> LabelOptions:
    """With the task's vocabulary, unless the user named one."""
    vocabulary = get_task(task).vocabulary
    return replace(options, vocabulary=options.vocabulary or vocabulary, verbatim=vocabulary == OWN)


def label_from_table(
    content: bytes, records: Sequence[Record] | None, options: LabelOptions, key: bytes
) -> Labelling:
    """Read a label table. Without `records`, its ids are taken as they stand."""
    table = read_table(content, options)
    if records is None:
        join = join_alone(table, options.record_column)
    else:
        join = join_rows(table, records, options.record_column, key)
    names = sorted(join.names)
    places = {name: place for place, name in enumerate(names)}
    positions = {row: places[match] for row, match in enumerate(join.matches) if isinstance(match, str)}
    sources = read_sources(table, list(positions), join.columns, options)
    assembled = assemble(sources, positions, names, options)

    patient_column = next(iter(table.columns("patient")), None)
    split_column, read = _split_column(table)
    patients = _per_record(table, patient_column, positions, lambda cell: hash_patient(key, cell))
    splits = _per_record(table, split_column, positions, read)
    # A table that only corrects the labels must not bring the publisher's test records into training.
    published = {record.name: record.split for record in records or () if record.split}
    splits = tuple(split or published.get(name) for name, split in zip(names, splits, strict=True))
    if split_column is None and table.columns("fold"):
        message = (
            "The fold column was not used, since it is not PTB-XL's 1 to 10. Add a split column instead."
        )
        assembled.notes.append(Notice("unused_folds", message))

    label_columns = [column for source in sources for column in source.columns]
    used = {*join.columns, *label_columns, patient_column, split_column}
    shape = _shape(sources, positions)
    reading = {
        "shape": shape,
        "columns": {
            "record": [table.header[column] for column in join.columns],
            "labels": [table.header[column] for column in label_columns],
            "patient": None if patient_column is None else table.header[patient_column],
            "split": None if split_column is None else table.header[split_column],
            "ignored": [name for column, name in enumerate(table.header) if name and column not in used],
        },
        "rows": len(table.rows),
        "rows_without_recording": listing(_unmatched(table, join)),
        "duplicate_rows": listing(
            _duplicates(table, positions, names, sources[0] if shape == "pairs" else None)
        ),
    }
    label_set = LabelSet(
        assembled.vocabulary, assembled.terms, tuple(names), assembled.states, patients, splits
    )
    return Labelling(label_set, reading | _describe(assembled))


def label_from_files(records: Iterable[Record], options: LabelOptions) -> Labelling | None:
    """The labels embedded in the files, or None if no file has any."""
    coded = sorted(
        (record.name, record.coded_labels, record.not_assessed, record.split)
        for record in records
        if record.coded_labels is not None
    )

    @cache
    def read(labels: tuple[str, ...]) -> Marks | None:
        if options.verbatim:
            return dict.fromkeys(labels, PRESENT)
        return read_list(";".join(labels), options.understands)

    # Free text in one header must not cost the others their labels.
    found = (read(labels) for _, labels, _, _ in coded)
    marks = [None if max(map(len, named or ()), default=0) > MAX_LABEL_LENGTH else named for named in found]
    if not any(marks):
        return None
    names, _, declared, splits = zip(*coded, strict=True)
    masks = {labels: np.array([other == labels for other in declared]) for labels in set(declared)}
    assembled = assemble(
        [Source("embedded", (), marks)], dict(enumerate(range(len(names)))), names, options, masks
    )
    nothing = (None,) * len(names)
    label_set = LabelSet(assembled.vocabulary, assembled.terms, names, assembled.states, nothing, splits)
    return Labelling(label_set, {"shape": "embedded"} | _describe(assembled))


def _describe(assembled: Assembled) -> dict[str, Any]:
    return {
        "spellings": assembled.spellings,
        "own_labels": [term.label for term in assembled.terms if lookup(term.name) != term],
        "notes": [asdict(note) for note in assembled.notes],
    }


def _split_column(table: Table) -> tuple[int | None, Callable[[str], Split | None]]:
    for column in table.columns("split") + table.columns("fold"):
        name, cells = column_key(table.header[column]), set(table.cells(column))
        if name == "stratfold" or (name == "fold" and _are_ptb_xl_folds(cells)):
            return column, _strictly(read_fold, "a fold from 1 to 10")
        if name == "split" or any(map(read_split, cells)):
            return column, _strictly(read_split, "train, val or test")
    return None, read_split


def _are_ptb_xl_folds(cells: set[str]) -> bool:
    splits = {read_fold(cell) for cell in cells if cell}
    return None not in splits and bool(splits - {"train"})


def _strictly(read: Callable[[str], Split | None], allowed: str) -> Callable[[str], Split | None]:
    def read_or_refuse(cell: str) -> Split | None:
        split = read(cell)
        if split is None and cell and cell.casefold() not in UNKNOWN:
            raise ValueError(f"has an unknown split. Write {allowed}, or leave it empty")
        return split

    return read_or_refuse


def _per_record[T](
    table: Table, column: int | None, positions: Mapping[int, int], read: Callable[[str], T | None]
) -> tuple[T | None, ...]:
    """The one value that each record's rows have in a column."""
    values: list[T | None] = [None] * (max(positions.values()) + 1)
    if column is None:
        return tuple(values)
    cells = table.cells(column)
    for row, position in positions.items():
        line = table.lines[row]
        try:
            value = read(cells[row])
        except ValueError as error:
            raise InputError("invalid_split", f"Line {line} {error}.", {"line": line}) from None
        if value and values[position] not in (None, value):
            raise InputError(
                "conflicting_rows",
                f"Line {line} gives its recording another {table.header[column]} than an earlier line. "
                "Keep one.",
                {"line": line},
            )
        values[position] = value or values[position]
    return tuple(values)


def _shape(sources: Sequence[Source], positions: Mapping[int, int]) -> str:
    shape = " and ".join(dict.fromkeys(source.shape for source in sources))
    repeats = len(set(positions.values())) < len(positions)
    singles = len(sources) == 1 and all(len(sources[0].marks[row] or ()) <= 1 for row in positions)
    return "pairs" if shape == "lists" and repeats and singles else shape


def _unmatched(table: Table, join: Join) -> Iterable[dict[str, object]]:
    """An id is left out if it may say who the patient is, as it does if other rows' ids had to be hidden."""
    personal = table.columns("patient", "other")
    named = (
        bool(join.columns) and join.columns[0] not in personal and not any(map(PSEUDONYM.search, join.names))
    )
    ids = table.cells(join.columns[0]) if named else [""] * len(table.rows)
    for line, row, id, match in zip(table.lines, table.rows, ids, join.matches, strict=True):
        if isinstance(match, Miss):
            details = [row[column] for column in personal if column < len(row)]
            safe = named and not looks_personal(id) and not mentions(id, details)
            yield {"line": line, "id": id if safe else None, "reason": match.value}


def _duplicates(
    table: Table, positions: Mapping[int, int], names: Sequence[str], pairs: Source | None
) -> Iterable[dict[str, object]]:
    first_rows: dict[tuple[object, ...], int] = {}
    for row, position in positions.items():
        first = first_rows.setdefault((position, *((pairs and pairs.marks[row]) or ())), row)
        if first != row:
            yield {"line": table.lines[row], "record": names[position], "first_line": table.lines[first]}
