"""A dataset's labels: one state for each record and label."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal

from ml.arrays import States

Split = Literal["train", "val", "test"]
MAX_LABELS = 1000


@dataclass(frozen=True)
class Term:
    """What a label means. A user's own label has itself as its name, and no SNOMED code."""

    label: str
    name: str
    snomed: str | None = None


@dataclass(frozen=True, eq=False)
class LabelSet:
    """Immutable. `records`, `patients` and `splits` have an entry for each row of `states`."""

    vocabulary: str
    terms: tuple[Term, ...]
    records: tuple[str, ...]
    """Each is the `name` of a record in the dataset."""
    states: States
    patients: tuple[str | None, ...]
    """Keyed hashes of the table's patient ids."""
    splits: tuple[Split | None, ...]
    """What the table's own column says."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(term.label for term in self.terms)

    def restrict(self, names: Container[str]) -> LabelSet:
        """Only the rows of these records."""
        rows = [row for row, name in enumerate(self.records) if name in names]
        return replace(
            self,
            records=tuple(self.records[row] for row in rows),
            states=self.states[rows],
            patients=tuple(self.patients[row] for row in rows),
            splits=tuple(self.splits[row] for row in rows),
        )
