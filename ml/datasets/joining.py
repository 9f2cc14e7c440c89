"""Which record each row of a label table is about: by a column of names, or by patient and time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache

from ml.datasets.dataset import Record
from ml.datasets.identity import hash_patient, hash_visits
from ml.datasets.names import Miss, NameIndex
from ml.datasets.pseudonyms import Respeller
from ml.errors import InputError
from ml.labels.table import Table


@dataclass(frozen=True, eq=False)
class Join:
    columns: tuple[int, ...]
    matches: Sequence[str | Miss]
    """For each row, its record's name."""

    @property
    def names(self) -> set[str]:
        return {match for match in self.matches if isinstance(match, str)}


def join_rows(table: Table, records: Sequence[Record], record_column: str | None, key: bytes) -> Join:
    names = [record.name for record in records]
    index, respell = NameIndex(names), Respeller(key, names)

    def by_name(columns: Sequence[int]) -> list[Join]:
        return [Join((column,), index.match(respell(table.cells(column)))) for column in columns]

    if record_column:
        joins = by_name([table.require(record_column)])
    else:
        joins = _matching(by_name(table.columns("file"))) or _matching(by_name(table.columns("exam")))
        joins = joins or _matching(_by_visit(table, records, key))
        # A bare `id`, like an unfamiliar column, may be a row number that only looks like a file's name.
        if not joins and not table.columns("file"):
            if any(isinstance(match, str) for match in index.match(respell(table.header[:1]))):
                raise InputError(
                    "no_header", "The table has no header. Add a first row such as record,labels."
                )
            joins = _sole(table, by_name(table.columns("id", None)), len(records))
    if not _matching(joins):
        example = f", such as {records[0].name!r}" if records else ""
        raise InputError(
            "no_rows_matched",
            f"No row matches a recording. Give the recordings' names{example}, in a column called record "
            "or named by record_column, or give patient_id and acquired_at as the files do. "
            + table.describe_header(),
        )
    return max(joins, key=lambda join: len(join.names))


def join_alone(table: Table, record_column: str | None) -> Join:
    """For a table without its recordings: each id is a record. With no column of ids, each row is."""
    named = [table.require(record_column)] if record_column else table.columns("file")
    columns = (named or table.columns("exam") or table.columns("id"))[:1]
    ids = table.cells(columns[0]) if columns else [f"line {line}" for line in table.lines]
    return Join(tuple(columns), [cell or Miss.NO_MATCH for cell in ids])


def _matching(joins: list[Join]) -> list[Join]:
    return [join for join in joins if join.names]


def _sole(table: Table, joins: Sequence[Join], record_count: int) -> list[Join]:
    """The one column that mostly holds records' names."""

    def fits(join: Join) -> bool:
        cells = table.cells(join.columns[0])
        if not table.header[join.columns[0]] and all(re.fullmatch(r"0|[1-9]\d*", cell) for cell in cells):
            return False  # the index that pandas and R write
        return 2 * len(join.names) > min(record_count, max(len(set(cells)), 4))

    fitting = list(filter(fits, joins))
    if len(fitting) > 1:
        choices = ", ".join(table.header[join.columns[0]] for join in fitting)
        raise InputError(
            "ambiguous_record_column",
            f"Several columns could name the recordings: {choices}. Choose one with record_column.",
        )
    return fitting


def _by_visit(table: Table, records: Sequence[Record], key: bytes) -> list[Join]:
    patient_columns, time_columns = table.columns("patient")[:1], table.columns("time")[:2]
    if not patient_columns or not time_columns:
        return []
    index: dict[str, str | Miss] = {}
    for record in records:
        for visit in record.visits:
            index[visit] = Miss.AMBIGUOUS if visit in index else record.name
    patients = [hash_patient(key, cell) for cell in table.cells(patient_columns[0])]
    # The date and the time may have a column each, in either order.
    cells = zip(*map(table.cells, time_columns), strict=True)
    texts = [" ".join(sorted(row, key=lambda cell: bool(re.match(r"\d\d?:", cell)))).strip() for row in cells]
    parse = cache(_parse_time)

    def find(patient: str | None, moment: datetime | None) -> str | Miss:
        if moment is None:
            return Miss.NO_MATCH
        precisions = 3 if moment.time() == time() else 2 if moment.second == 0 else 1
        visits = hash_visits(key, patient, moment)[:precisions]
        return next((index[visit] for visit in visits if visit in index), Miss.NO_MATCH)

    month_first, day_first = (
        Join(
            (*patient_columns, *time_columns),
            [find(patient, parse(text, order)) for patient, text in zip(patients, texts, strict=True)],
        )
        for order in (False, True)
    )
    if len(month_first.names) == len(day_first.names) and month_first.matches != day_first.matches:
        raise InputError(
            "ambiguous_date",
            "The dates match different recordings when read day first and month first. "
            "Write them as 2024-01-31.",
        )
    return [month_first, day_first]


def _parse_time(text: str, day_first: bool) -> datetime | None:
    """The clock time as written, whatever its zone. None unless the text has a whole date in this order."""
    from dateutil import parser

    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # days, as a spreadsheet counts them
        seconds = round(float(text.replace(",", ".")) * 86400)
        return datetime.combine(date(1899, 12, 30), time()) + timedelta(seconds=seconds)
    # A spreadsheet's date is a midnight, which the time from the next column replaces.
    text = re.sub(r" 00:00:00(?= \d)", "", text)
    numeric = re.match(r"(\d\d?)[./-](\d\d?)[./-]", text)
    if numeric and int(numeric[2 if day_first else 1]) > 12:
        return None
    try:
        first, second = (
            parser.parse(
                text[:64],
                default=datetime.combine(day, time()),
                dayfirst=day_first and bool(numeric),
                ignoretz=True,
            )
            for day in (date(2000, 1, 1), date(2004, 3, 2))  # They show through where the text has a gap.
        )
    except ValueError, OverflowError:
        return None
    return first if first == second else None
