"""What one cell of a label table says."""

import ast
import re
from collections.abc import Callable

from ml.arrays import ABSENT, NOT_ASSESSED, PRESENT
from ml.labels.label_set import Split
from ml.tables import parse_number

Marks = dict[str, int]
"""The state of each spelling that a cell names."""

UNKNOWN = frozenset({"?", "na", "n/a", "#n/a", "nan", "null", "unknown"})
_NONE = frozenset({"-", "–", "none"})
_FLAGS = {
    **dict.fromkeys(["1", "true", "yes", "y", "present", "wahr", "vrai"], PRESENT),
    **dict.fromkeys(["0", "false", "no", "n", "absent", "falsch", "faux"], ABSENT),
    **dict.fromkeys(["", "not assessed", *UNKNOWN], NOT_ASSESSED),
}
_SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


def read_flag(cell: str) -> int | None:
    """The state in a cell of a 0/1 column, or None if it holds something else."""
    state = _FLAGS.get(cell.casefold())
    if state is None and (number := parse_number(cell)) in (0, 1):
        return PRESENT if number else ABSENT
    return state


def read_split(cell: str) -> Split | None:
    return _SPLITS.get(cell.casefold())


def read_fold(cell: str) -> Split | None:
    """PTB-XL's convention: folds 1 to 8 train, 9 validates and 10 tests."""
    number = parse_number(cell)
    if number not in range(1, 11):
        return None
    return "test" if number == 10 else "val" if number == 9 else "train"


def read_list(cell: str, understands: Callable[[str], bool]) -> Marks | None:
    """The labels in a cell such as `AF; RBBB`, `['AF', 'RBBB']` or `{'AFIB': 0.0}`. None if it says `?`.

    `AF?` is not assessed. A number beside a label is a likelihood, of which 0 means "unknown likelihood".
    """
    if cell.casefold() in UNKNOWN:
        return None
    if cell[:1] + cell[-1:] in ("[]", "{}", "()"):
        pieces = _bracketed(cell, understands)
    else:
        pieces = _pieces(cell, understands)
    return {
        piece.rstrip("? "): NOT_ASSESSED if piece.endswith("?") else PRESENT
        for piece in pieces
        if piece.rstrip("? ") and piece.casefold() not in _NONE
    }


def _bracketed(cell: str, understands: Callable[[str], bool]) -> list[str]:
    # NumPy prints its scalars as `np.str_('AF')`.
    text = re.sub(r"\bnp\.\w+(?=\()", "", cell)
    # It prints an array without commas, and Python would join such neighbours into one string.
    text = re.sub(r"""(?<=\w['"])\s+(?=['"])""", ",", text)
    try:
        items = ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        items = None
    if isinstance(items, dict):
        items = [label for label, value in items.items() if value is not False]
    if isinstance(items, list | tuple | set):
        return [str(item).strip() for item in items]
    return [piece.strip("'\"") for piece in _pieces(cell[1:-1], understands)]


def _pieces(text: str, understands: Callable[[str], bool]) -> list[str]:
    pieces: list[str] = []
    for part in re.split(r"[;|\r\n]", text):
        clauses = [clause.strip() for clause in part.split(",")]
        while clauses:
            # A name may hold a comma: "Infarct pattern, age undetermined".
            length = 2 if understands(", ".join(clauses[:2])) or understands(",".join(clauses[:2])) else 1
            clause, clauses = ", ".join(clauses[:length]), clauses[length:]
            words = re.split(r"[\s/+&]+", clause)
            pieces += words if not understands(clause) and all(map(understands, words)) else [clause]
    return pieces
