"""Samples in a CSV, TSV or xlsx file: a preamble, a header, then a column or a row for each lead."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched, chain, islice, zip_longest

import numpy as np

from ml.arrays import Floats
from ml.ecg.readers.columns import is_lead, is_time, to_contents
from ml.ecg.readers.contents import MAX_CHANNELS, Contents, check_size, corrupt, not_a_recording
from ml.ecg.readers.leads import are_numbered
from ml.ecg.readers.metadata import read_metadata
from ml.ecg.readers.units import millivolts_per
from ml.ecg.recording import LEADS
from ml.errors import InputError
from ml.tables import NumberedRow, numbered_rows, parse_number

MAX_PREAMBLE_ROWS = 200
MAX_SPACER_ROWS = 2
"""So many empty rows together are layout. More are missing samples, as pandas writes them."""

_BLANKS = {"", "-", "?"}
_MISSING = {"nan", "na", "n/a", "#n/a", "null", "none", *_BLANKS}
_CLOCK = re.compile(r"'?\[?(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)\]?'?")
_CHUNK_ROWS = 4096


def read(content: bytes) -> Contents:
    rows = numbered_rows(content)
    head = list(islice(rows, MAX_PREAMBLE_ROWS))
    if len(head) < MAX_PREAMBLE_ROWS and any(len(cells) > MAX_PREAMBLE_ROWS for _, cells in head):
        head = _transposed(head)
    preamble, headings, first = _layout([cells for _, cells in head[:MAX_PREAMBLE_ROWS]])
    wanted = [index for index, heading in enumerate(headings) if is_lead(heading)]
    if wanted and not are_numbered(headings):
        wanted += [index for index, heading in enumerate(headings) if is_time(heading)]
    else:
        wanted = list(range(len(headings)))
        if any(headings) and len(headings) - len(LEADS) not in (0, 1):
            raise not_a_recording("No column of the table is named after a lead.")
        if not all(_is_number(cell) for cell in head[first][1][1:]) or len(head) < MAX_PREAMBLE_ROWS:
            raise not_a_recording("The table has no lead names, and is not a strip of numbers.")

    names = [headings[index] for index in wanted]
    body = _samples(chain(head[first:], rows), headings, wanted, timed=any(map(is_time, names)))
    columns = np.concatenate(list(_numbers(body, names))).T
    _check_grouping(columns[[not is_time(name) for name in names]])
    return to_contents(names, list(columns), read_metadata(preamble))


def _transposed(rows: list[NumberedRow]) -> list[NumberedRow]:
    """A row for each lead, turned into a column for each. Its columns are then numbered as lines."""
    preamble = [row for row in rows if sum(map(bool, row[1])) <= MAX_PREAMBLE_ROWS]
    leads = [cells for _, cells in rows if sum(map(bool, cells)) > MAX_PREAMBLE_ROWS]
    return preamble + [
        (number, list(cells)) for number, cells in enumerate(zip_longest(*leads, fillvalue=""), 1)
    ]


def _layout(rows: list[list[str]]) -> tuple[list[str], list[str], int]:
    """The preamble's lines, each column's heading (empty if it has none), and the first row of samples."""
    if any(any(row[MAX_CHANNELS:]) for row in rows):
        raise not_a_recording(f"The table has more than {MAX_CHANNELS} columns.")
    counts = [sum(_is_number(cell) and cell not in _BLANKS for cell in row) for row in rows]
    usual = np.median(counts[len(counts) // 2 :]) if counts else 0
    if not usual:
        raise not_a_recording("The file holds no rows of numbers.")
    header = max(
        range(len(rows)), key=lambda index: sum(map(is_lead, rows[index])) if counts[index] < usual else 0
    )
    named = sum(map(is_lead, rows[header])) > usual / 4
    first = next(
        (
            index
            for index, count in enumerate(counts)
            if count > usual / 2 or (named and index > header and count)
        ),
        0,
    )
    if _counts_columns(rows[first]):
        first += 1
    if not named or header > first:
        header = first - 1
    width = max(index + 1 for row in rows[first:] for index, cell in enumerate(row) if cell)
    headings = list(rows[header]) if header >= 0 else []
    if not named and (sum(map(bool, headings)) < width - 1 or _counts_columns(headings)):
        return [" ".join(row) for row in rows[:first]], [""] * width, first

    if len(headings) == width - 1 and [row[0] for row in rows[first : first + 3]] == ["1", "2", "3"]:
        headings.insert(0, "")  # R's row names have no heading.
    preamble = rows[:header]
    for row in rows[header + 1 : first]:
        if sum(millivolts_per(cell.strip("'()[]")) is not None for cell in row) > 1:  # a row of units
            units = (cell.strip("'()[]") for cell in chain(row, [""] * len(headings)))
            headings = [
                f"{name} ({unit})" if unit else name for name, unit in zip(headings, units, strict=False)
            ]
        else:
            preamble.append(row)
    return [" ".join(row) for row in preamble], headings, first


def _counts_columns(row: list[str]) -> bool:
    """Whether this is the header 0, 1, 2... that pandas gives to columns without names."""
    cells = [cell for cell in row if cell]
    return len(cells) > 3 and any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _is_number(cell: str) -> bool:
    return parse_number(cell) is not None or cell.lower() in _MISSING


def _samples(
    rows: Iterable[NumberedRow], headings: list[str], wanted: list[int], timed: bool
) -> Iterator[NumberedRow]:
    """The wanted cells of each row of samples. Notes below the last row are skipped."""
    width, needed = len(headings), max(wanted) + 1
    previous = note = short = 0
    wants_all = wanted == list(range(needed))
    for number, cells in rows:
        if not cells[0][-1:].isdigit() and not any(cell and _is_number(cell) for cell in cells[1:width]):
            note = note or number
            continue
        if note:
            raise _bad_line(note, "is text in the middle of the samples")
        if any(cells[width:]):
            raise _bad_line(number, f"has more cells than the header's {width}")
        if previous and number - previous - 1 > MAX_SPACER_ROWS and not timed:
            yield from ((empty, [""] * len(wanted)) for empty in range(previous + 1, number))
        previous, short = number, max(0, needed - len(cells))
        cells += [""] * short
        yield number, cells if wants_all and len(cells) == needed else [cells[index] for index in wanted]
    if short:
        raise corrupt(f"The table is cut short: its last row, line {previous}, lacks cells.")


def _numbers(rows: Iterator[NumberedRow], names: list[str]) -> Iterator[Floats]:
    """Blocks of `[rows, columns]`, so that a long file is never held as strings."""
    count = 0
    for chunk in batched(rows, _CHUNK_ROWS, strict=False):
        count += len(chunk)
        check_size(count * len(names))
        try:
            values = map(float, chain.from_iterable(cells for _, cells in chunk))
            yield np.fromiter(values, float, len(chunk) * len(names)).reshape(len(chunk), -1)
        except ValueError:
            yield np.array([_parse_row(number, cells, names) for number, cells in chunk])


def _parse_row(number: int, cells: Sequence[str], names: list[str]) -> list[float]:
    values = []
    for position, (cell, name) in enumerate(zip(cells, names, strict=True), 1):
        value = parse_number(cell)
        if value is None and cell.lower() not in _MISSING:
            if not is_time(name):
                column = name if is_lead(name) else position
                raise _bad_line(number, f"has something other than a plain number in column {column}")
            value = _clock_seconds(cell)
        values.append(np.nan if value is None else value)
    return values


def _clock_seconds(cell: str) -> float | None:
    if match := _CLOCK.fullmatch(cell):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + (parse_number(match[3]) or 0)
    try:
        return (datetime.fromisoformat(cell).replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds()  # noqa: DTZ001
    except ValueError:
        return None


def _check_grouping(values: Floats) -> None:
    """Whole numbers that climb to 999 and go on as 1,002 would be read as dropping to one."""
    sizes = np.abs(values[~np.isnan(values)])
    fractions = sizes[sizes != np.rint(sizes)]
    if 0 < len(fractions) < len(sizes) / 2 and 1 < fractions.min() < 2 and 500 < sizes.max() < 1000:
        raise InputError(
            "unreadable_table",
            "Numbers from 1000 up seem to have a thousands separator, which looks like a decimal mark. "
            "Save the table without it.",
        )


def _bad_line(number: int, fault: str) -> InputError:
    return InputError("unreadable_table", f"Line {number} of the table {fault}. Correct or remove it.")
