"""Rules that a label set never breaks, each with the evidence that this is more than chance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import gammaln

from ml.arrays import ABSENT, PRESENT, Flags, Ints
from ml.labels.label_set import LabelSet
from ml.rules.formula import quote

FALSE_ALARM = 0.05
"""If all labels were independent, at most this share of label sets would give any supported rule."""
MAX_SUGGESTIONS = 2_000


@dataclass(frozen=True)
class Suggestion:
    """Its counts are over the records in which both labels were assessed."""

    rule: str
    kind: Literal["exclusion", "implication"]
    labels: tuple[str, str]
    records: int
    support: tuple[int, int]
    """How many records have each of the labels."""
    expected: float
    """How many records would break the rule if the labels were independent."""
    chance: float
    """The probability that none would."""
    supported: bool


@dataclass(frozen=True)
class Suggestions:
    text: str
    """The supported rules, and the others as comments."""
    records: int
    suggestions: list[Suggestion]
    """The best supported first."""
    left_out: int


def suggest_rules(label_set: LabelSet) -> Suggestions:
    """Pairs that never occur together, and labels that imply another. Test rows are left out."""
    labels = label_set.labels
    states = label_set.states[np.array([split != "test" for split in label_set.splits], bool)]
    present, absent = states == PRESENT, states == ABSENT
    assessed = present | absent
    records, having = _together(assessed, assessed), _together(present, assessed)
    # A rule is broken by its first label together with the second's presence, or else with its absence.
    breaking = np.stack([having.T, records - having.T])
    broken = np.stack([_together(present, present), _together(present, absent)])
    distinct = ~np.eye(len(labels), dtype=bool)
    tested = np.stack([np.triu(distinct), distinct]) & (having > 0) & (breaking > 0)

    kinds, firsts, seconds = np.nonzero(tested & (broken == 0))
    n, a, b = records[firsts, seconds], having[firsts, seconds], breaking[kinds, firsts, seconds]
    # Fisher's exact test: the hypergeometric probability that a records and b records of n do not overlap.
    log_chance = gammaln(n - a + 1) + gammaln(n - b + 1) - gammaln(n + 1) - gammaln(n - a - b + 1)
    suggestions = []
    for k in np.argsort(log_chance, kind="stable")[:MAX_SUGGESTIONS]:
        first, second, chance = labels[firsts[k]], labels[seconds[k]], float(np.exp(log_chance[k]))
        suggestions.append(
            Suggestion(
                rule=f"{quote(first)} -> {'' if kinds[k] else 'not '}{quote(second)}",
                kind="implication" if kinds[k] else "exclusion",
                labels=(first, second),
                records=int(n[k]),
                support=(int(a[k]), int(having[seconds[k], firsts[k]])),
                expected=float(a[k] * b[k] / n[k]),
                chance=chance,
                supported=chance * int(tested.sum()) <= FALSE_ALARM,
            )
        )
    return Suggestions(
        _write(suggestions, len(states)), len(states), suggestions, len(kinds) - len(suggestions)
    )


def _together(first: Flags, second: Flags) -> Ints:
    """`[labels, labels]`: in how many records each column of `first` is true with each column of `second`."""
    return np.asarray(first.T.astype(np.float32) @ second.astype(np.float32), np.int64)


def _write(suggestions: list[Suggestion], records: int) -> str:
    def line(suggestion: Suggestion) -> str:
        first, second = suggestion.support
        evidence = (
            f"{first} and {second} records; chance alone would give {suggestion.expected:.1f} exceptions"
        )
        return f"{suggestion.rule}  # {evidence}"

    lines = [f"# A draft from {records:,} records. A labeller's habit looks like a law: review each rule."]
    lines += [line(suggestion) for suggestion in suggestions if suggestion.supported]
    if weak := [f"# {line(suggestion)}" for suggestion in suggestions if not suggestion.supported]:
        lines += ["", "# These also hold, but could well be chance.", *weak]
    return "\n".join(lines) + "\n"
