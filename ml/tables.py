"""Tables as spreadsheets save them: the one reader for signals and labels, and a safe writer."""

import csv
import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import charset_normalizer

from ml.errors import InputError
from ml.muting import caught_warnings

MAX_TABLE_BYTES = 256 * 2**20
SEPARATORS = "\t;|,"  # In a tie the earlier wins: commas also stand inside cells and numbers.
ENCODINGS = [
    "utf_8",
    "utf_32",
    "utf_16",
    "cp1252",
]  # The first that fits is right: scores misjudge short texts.

_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
# Where the comma is the decimal sign, a spreadsheet starts a new cell after each semicolon, quoted or not.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=['"]*[=+\-@\t\r])""")
_ESCAPE = re.compile(r"""(?:^|(?<=[;\t\r\n]))'(?=['"]*[=+\-@\t\r])""")

NumberedRow = tuple[int, list[str]]


def read_rows(content: bytes) -> list[list[str]]:
    """The rows of a CSV, TSV or xlsx file that hold anything, title rows included. Cells are stripped."""
    return [cells for _, cells in numbered_rows(content)]


def numbered_rows(content: bytes) -> Iterator[NumberedRow]:
    """As `read_rows`, one at a time, each with its line in the file or its row in the sheet, from 1."""
    _check_size(len(content))
    for number, row in _sheet_rows(content) if is_workbook(content) else _text_rows(content):
        cells = list(map(str.strip, row))
        joined = "".join(cells)
        if "'" in joined:
            cells = [_ESCAPE.sub("", cell) for cell in cells]
        if joined:
            yield number, cells


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The index of the first row that is as wide as the table. Rows above it are titles."""
    sample = rows[:_SAMPLE_ROWS]
    filled = [sum(map(bool, row)) for row in sample]
    extents = Counter(max(i + 1 for i, cell in enumerate(row) if cell) for row in sample if any(row))
    if not extents:
        return 0
    # A header may leave its first cell empty, as pandas does above an index.
    usual = max(extents, key=lambda extent: (extents[extent], extent))
    needed = min(max(usual - 1, 2), max(filled))
    return next(index for index, count in enumerate(filled) if count >= needed)


def parse_number(cell: str) -> float | None:
    """The value of a cell such as `-1.5`, `1,5` or `2e3`, or None if it is no number."""
    cell = cell.replace("−", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def decode_text(content: bytes) -> str:
    """The text of a file in Unicode or the Windows code page, without its byte-order mark."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    if not matches:
        raise InputError("unreadable_text", "The file is not text in a known encoding. Save it as UTF-8.")
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding)))


def write_csv(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """One line for each row. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow(_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def _check_size(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError("table_too_large", f"The table is over the limit of {MAX_TABLE_BYTES >> 20} MiB.")


def _text_rows(content: bytes) -> Iterator[NumberedRow]:
    text = decode_text(content)
    if "\0" in text:
        raise InputError("unreadable_table", "The file is not a table. Save it as CSV or .xlsx.")
    lines = io.StringIO(text, newline="")
    sample = list(
        islice(
            (line[:10_000].rstrip("\r\n") for line in lines if line.strip(SEPARATORS + " \r\n")), _SAMPLE_ROWS
        )
    )
    lines.seek(0)
    if sample and _is_spaced_numbers(sample[-1]):
        yield from ((number, line.removeprefix("#").split()) for number, line in enumerate(lines, 1))
        return
    separator = max(SEPARATORS, key=lambda candidate: _fit(sample, candidate))
    reader = csv.reader(lines, delimiter=separator if _fit(sample, separator) else ",", skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num > start and lines.tell() == len(text) and text.count('"') % 2:
                raise csv.Error
            if start > 1 or row[:1] not in (["sep="], [f"sep={separator}"]):  # Excel's own first line
                yield start, row
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(
            "unreadable_table", f"Line {start} of the table opens a quotation mark that is never closed."
        ) from None


def _is_spaced_numbers(line: str) -> bool:
    """Whether this is a row as `numpy.savetxt` writes it."""
    cells = line.split()[:-1]
    numeric = all(parse_number(cell) is not None and "," not in cell for cell in cells)
    return len(cells) > 1 and numeric and "\t" not in line


def _fit(lines: list[str], separator: str) -> int:
    """High if the separator splits many lines, and splits them alike."""
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines)).splitlines()
    widths = Counter(line.count(separator) for line in unquoted if separator in line)
    return widths.total() + max(widths.values(), default=0)


def _sheet_rows(content: bytes) -> Iterator[NumberedRow]:
    """The rows of the first visible sheet that has any."""
    import openpyxl

    try:
        _check_size(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        with caught_warnings():  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
            cells = 0
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                cells += len(row)
                _check_size(16 * (number + cells))  # Gaps cost time although they take no room in the file.
                yield number, ["" if value is None else str(value) for value in row]
            if cells:
                return
    except InputError:
        raise
    except Exception:
        raise InputError(
            "unreadable_table", "The file is not an intact .xlsx workbook. Save it again, or as CSV."
        ) from None
