"""Rules as values, and how each is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ml.errors import InputError
from ml.rules.limits import MAX_NAME
from ml.tasks import MEASUREMENTS

Operator = Literal["not", "and", "or", "->", "at most one of", "exactly one of"]

SAFETY = "safety"
"""What a diagnosis names in place of a rule, for a label that was withheld."""

WORD_ENDS = r"(?!\w|[-\/+.]\w)"
WORD = rf"(?!(?i:and|or|not|yields){WORD_ENDS})\w+(?:[-\/+.]\w+)*"
"""A name that needs no quotes."""


@dataclass(frozen=True)
class Label:
    name: str
    line: int = field(default=0, compare=False)
    column: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return quote(self.name)


@dataclass(frozen=True)
class Comparison:
    measurement: str
    operator: str
    value: float

    def __str__(self) -> str:
        return f"{self.measurement} {self.operator} {self.value:.15g}"


@dataclass(frozen=True)
class Operation:
    operator: Operator
    operands: tuple[Formula, ...]

    def __str__(self) -> str:
        if self.operator.endswith("one of"):
            return f"{self.operator} ({', '.join(map(str, self.operands))})"
        words = [
            f"({part})" if _looseness(part) >= max(_looseness(self), 1) else str(part)
            for part in self.operands
        ]
        return f"not {words[0]}" if self.operator == "not" else f" {self.operator} ".join(words)


Formula = Label | Comparison | Operation


@dataclass(frozen=True)
class Rule:
    formula: Formula
    given_name: str | None = None
    line: int = field(default=0, compare=False)
    column: int = field(default=0, compare=False)

    @cached_property
    def name(self) -> str:
        """A rule that was given no name goes by its formula, which survives edits to other lines."""
        name = self.given_name or str(self.formula)
        return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 1]}…"

    def __str__(self) -> str:
        return f"{quote(self.given_name)}: {self.formula}" if self.given_name else str(self.formula)


@dataclass(frozen=True)
class RuleSet:
    """Equal to another, and hashed, by its text."""

    text: str
    rules: tuple[Rule, ...] = field(compare=False)
    yields: tuple[Label, ...] = field(compare=False)

    @cached_property
    def labels(self) -> dict[str, Label]:
        """The first mention of each label in a rule."""
        found: dict[str, Label] = {}
        for rule in self.rules:
            for atom in mentions(rule.formula):
                if isinstance(atom, Label):
                    found.setdefault(atom.name, atom)
        return found

    @cached_property
    def comparisons(self) -> dict[Comparison, int]:
        """The line on which each is first made."""
        found: dict[Comparison, int] = {}
        for rule in self.rules:
            for atom in mentions(rule.formula):
                if isinstance(atom, Comparison):
                    found.setdefault(atom, rule.line)
        return found

    @property
    def measurements(self) -> list[str]:
        return sorted({comparison.measurement for comparison in self.comparisons})


def mentions(formula: Formula) -> Iterator[Label | Comparison]:
    if isinstance(formula, Operation):
        for operand in formula.operands:
            yield from mentions(operand)
    else:
        yield formula


def quote(name: str) -> str:
    """The name as a rule must spell it."""
    is_plain = re.fullmatch(WORD, name) and name.lower() not in MEASUREMENTS
    return name if is_plain else '"' + re.sub(r'(["“”„\\])', r"\\\1", name) + '"'


def refusal(code: str, line: int, column: int, message: str, **details: object) -> InputError:
    """An error at a place in the text. Lines and columns count from 1."""
    return InputError(
        code, f"Line {line}, column {column}: {message}", {"line": line, "column": column, **details}
    )


def _looseness(formula: Formula) -> int:
    """`and` and `or` rank alike, so that a mix of them is always written with brackets."""
    return {"and": 1, "or": 1, "->": 2}.get(formula.operator, 0) if isinstance(formula, Operation) else 0
