"""The shapes of a label table: a list in a cell, a 0/1 column for each label, or a row for each pair."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

from ml.arrays import ABSENT, NOT_ASSESSED, PRESENT
from ml.errors import InputError
from ml.labels.cells import Marks, read_flag, read_list
from ml.labels.options import LabelOptions
from ml.labels.table import Table, column_key, read_table, role_of
from ml.labels.vocabulary import PTB_XL, superclass
from ml.tables import parse_number

_AXES = {"LAD": "LAD", "ALAD": "LAD", "RAD": "RAD", "ARAD": "RAD"}


@dataclass(frozen=True, eq=False)
class Source:
    """Columns that are read together, with what they say in each row. None is "nothing was assessed"."""

    shape: str
    columns: tuple[int, ...]
    marks: Sequence[Marks | None]
    unnamed: int = ABSENT
    """The state of a label that none of a record's rows name."""
    vocabulary: str | None = None


def read_sources(
    table: Table, rows: Sequence[int], taken: Collection[int], options: LabelOptions
) -> list[Source]:
    """Read the label columns. `rows` are those in use, and `taken` the columns that identify them."""
    if options.columns:
        chosen = sorted({table.require(name) for name in options.columns})
        flags = [column for column in chosen if _holds_flags(table, column, options)]
        lists = [column for column in chosen if column not in flags]
    else:
        lists, flags = _evident_columns(table, taken, options)
    _refuse_overflow(table, rows, options.understands if len(table.header) - 1 in lists else None)

    numbered = [column for column in lists if role_of(table.header[column]) == "numbered"]
    groups = [[column] for column in lists if column not in numbered] + [numbered] * bool(numbered)
    sources = [_list_source(table, group, options) for group in groups]
    states = [column for column in table.columns("state") if _holds_flags(table, column, options)]
    if len(lists) == len(states) == 1 and set(flags) <= set(states):
        return [_with_states(table, rows, sources[0], states[0])]
    return sources + ([_flag_source(table, rows, flags)] if flags else [])


def check_columns(table: Table, options: LabelOptions) -> None:
    """Refuse what is wrong with the choice of columns whichever recordings the table is laid on."""
    taken = [table.require(name) for name in (options.record_column, *options.columns) if name]
    if not options.columns and (taken or table.columns("file", "exam", "id")):
        _evident_columns(table, taken, options)


def is_label_table(content: bytes) -> bool:
    """Whether a file evidently names records and their labels, unlike a signal or a list of patients."""
    options = LabelOptions()
    try:
        table = read_table(content, options)
        if not (table.columns("file", "exam", "id") or (table.columns("patient") and table.columns("time"))):
            return False
        lists, flags = _evident_columns(table, (), options)
    except InputError as error:
        return error.code == "ambiguous_label_column"
    return bool(lists) or any(options.understands(table.header[column]) for column in flags)


def _evident_columns(
    table: Table, taken: Collection[int], options: LabelOptions
) -> tuple[list[int], list[int]]:
    named = table.columns("labels")
    free = [c for c in table.columns(None, "list", "numbered") if c not in taken and table.header[c]]
    flags = [column for column in named + free if _holds_flags(table, column, options)]
    familiar_flags = [column for column in flags if options.understands(table.header[column])]
    lists = [column for column in named if column not in flags]
    if not lists and not familiar_flags:
        lists = [column for column in free if column not in flags and _holds_lists(table, column, options)]
    elif not lists:
        lists = [column for column in table.columns("list", "numbered") if column not in flags]
    elif len(lists) == 1:
        return lists, []
    if not lists and flags:
        return [], flags
    if not lists:
        raise InputError(
            "no_label_column",
            "No column evidently holds labels. Call it labels, or name it with label_column. "
            f"{table.describe_header()}",
        )
    one_list = len(lists) == 1 or set(lists) <= set(table.columns("numbered"))
    if one_list and not familiar_flags:
        return lists, []
    choices = [table.header[column] for column in lists + familiar_flags]
    raise InputError(
        "ambiguous_label_column",
        f"Several columns could hold the labels: {', '.join(choices)}. Choose one or more with label_column.",
        {"columns": choices},
    )


def _holds_flags(table: Table, column: int, options: LabelOptions) -> bool:
    """Whether this is a 0/1 column, perhaps with slips in it that must be reported."""
    name, cells = table.header[column], table.cells(column)
    states = {cell: read_flag(cell) for cell in set(cells)}
    stated = [cell for cell in cells if states[cell] != NOT_ASSESSED]
    if role_of(name) in ("labels", "list", "numbered"):
        return None not in states.values() and ABSENT in states.values()
    if 2 * sum(states[cell] is not None for cell in stated) > len(stated):
        return True
    # A label's name above numbers is a measurement, such as PR. But -1 is some tables' "absent".
    measured = 2 * sum(parse_number(cell) not in (None, -1, 0, 1) for cell in stated) > len(stated)
    return not measured and (options.understands(name) or set(cells) == {"?"})


def _holds_lists(table: Table, column: int, options: LabelOptions) -> bool:
    if role_of(table.header[column]):
        return True
    cells = list(dict.fromkeys(filter(None, table.cells(column))))[:200]
    pieces = [piece for cell in cells for piece in read_list(cell, options.understands) or ()]
    return 2 * sum(map(options.understands, pieces)) > len(pieces)


def _refuse_overflow(table: Table, rows: Sequence[int], is_label: Callable[[str], bool] | None) -> None:
    """Cells past the header may only be known labels that continue a list in the last column."""
    for row in rows:
        if any(cell and not (is_label and is_label(cell)) for cell in table.rows[row][len(table.header) :]):
            raise InputError(
                "ragged_table",
                f"Line {table.lines[row]} has more cells than the header has columns. "
                "Name every column, and put a list of labels in quotation marks.",
                {"line": table.lines[row]},
            )


def _list_source(table: Table, columns: Sequence[int], options: LabelOptions) -> Source:
    understands = cache(options.understands)
    read = cache(lambda cell: read_list(cell, understands))
    if column_key(table.header[columns[0]]) == "scpcodes":
        return _ptb_xl_source(table, columns[0], [read(cell) for cell in table.cells(columns[0])])
    for column in columns:
        _refuse_unclear_zeros(table, column)
    # A list that was typed without quotation marks spills over the end of its row.
    spill = len(table.header) - 1 in columns
    cells = (
        [row[column] for column in columns if column < len(row)] + [*row[len(table.header) :]] * spill
        for row in table.rows
    )
    marks = [_union([read(cell) for cell in row if cell]) for row in cells]
    return Source("lists", tuple(columns), marks)


def _refuse_unclear_zeros(table: Table, column: int) -> None:
    """In `{'AF': 0}`, 0 is "absent" to most people and "present" to PTB-XL, whose likelihoods reach 100."""
    dictionaries = " ".join({cell for cell in table.cells(column) if cell.startswith("{")})
    values = {float(value) for value in re.findall(r":\s*(\d+\.?\d*)\s*[,}]", dictionaries)}
    if values and min(values) < 1 and max(values) <= 1:
        raise InputError(
            "ambiguous_likelihood",
            f"The numbers in {table.header[column]!r} may mean that a label is absent. List only the labels "
            "that are present, or call the column scp_codes if they are PTB-XL's likelihoods.",
        )


def _union(cells: Sequence[Marks | None]) -> Marks | None:
    if len(cells) == 1:
        return cells[0]
    return {spelling: state for marks in cells for spelling, state in (marks or {}).items()}


def _ptb_xl_source(table: Table, column: int, statements: Sequence[Marks | None]) -> Source:
    """The publisher's table: statements, the superclasses they fall in, and the axis from its own column."""
    axis_column = table.find("heart_axis")
    axes = [""] * len(statements) if axis_column is None else table.cells(axis_column)
    marks: list[Marks | None] = []
    for codes, axis in zip(statements, axes, strict=True):
        implied = [_AXES.get(axis.upper()), *(superclass(code.upper()) for code in codes or ())]
        marks.append(None if codes is None else codes | dict.fromkeys(filter(None, implied), PRESENT))
    return Source(
        "lists", (column,) if axis_column is None else (column, axis_column), marks, vocabulary=PTB_XL
    )


def _flags(table: Table, rows: Sequence[int], column: int) -> dict[int, int]:
    cells, read = table.cells(column), cache(read_flag)
    states = {}
    for row in rows:
        if (state := read(cells[row])) is None:
            value = repr(cells[row]) if len(cells[row]) <= 2 else "another value"  # more could be a name
            raise InputError(
                "invalid_label_value",
                f"Line {table.lines[row]} has {value} under {table.header[column]!r}. Write 1, 0, "
                "or ? for not assessed. If this is no label, name the label columns with label_column.",
                {"line": table.lines[row], "column": table.header[column]},
            )
        states[row] = state
    return states


def _flag_source(table: Table, rows: Sequence[int], columns: Sequence[int]) -> Source:
    names = [table.header[column] for column in columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError("duplicate_column", f"Two columns are called {repeated[0]!r}. Remove or rename one.")
    flags = [_flags(table, rows, column).values() for column in columns]
    marks: list[Marks | None] = [None] * len(table.rows)
    read = cache(lambda states: dict(zip(names, states, strict=True)))
    for row, states in zip(rows, zip(*flags, strict=True), strict=True):
        marks[row] = read(states)
    return Source("flags", tuple(columns), marks, unnamed=NOT_ASSESSED)


def _with_states(table: Table, rows: Sequence[int], source: Source, column: int) -> Source:
    """Pairs with a 0/1 column beside them. If any says 0, a pair that is left out was not assessed."""
    states = _flags(table, rows, column)
    marks = [
        dict.fromkeys(named, states.get(row, NOT_ASSESSED)) if named else named
        for row, named in enumerate(source.marks)
    ]
    unnamed = NOT_ASSESSED if ABSENT in states.values() else ABSENT
    return Source("pairs", (*source.columns, column), marks, unnamed)
