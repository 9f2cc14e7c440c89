"""What rules would do, before they are saved: to a label set, and to a model's findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import NOT_ASSESSED, PRESENT, Flags, Floats, States
from ml.inference.card import Card, Validation
from ml.labels.label_set import LabelSet
from ml.rules.decoder import Decoder
from ml.rules.formula import RuleSet
from ml.rules.limits import CHECK_S
from ml.rules.solver import Deadline
from ml.rules.theory import as_typed
from ml.tasks import Measurements

EXAMPLES = 5


@dataclass(frozen=True)
class Example:
    record: str | None
    """None for a model's validation predictions, which name no record."""
    labels: list[str]
    measurements: dict[str, float | None]
    """Those that the rules test."""


@dataclass(frozen=True)
class RuleImpact:
    rule: str
    line: int
    contradicted: int
    examples: list[Example]


@dataclass(frozen=True)
class Contradictions:
    records: int
    contradicted: int
    rules: list[RuleImpact]
    unknown_labels: list[str]
    """In the rules but not in the data, and so free to take any value."""
    uncovered_labels: list[str]
    """In the data but in no rule."""
    unmeasured: dict[str, int]
    """For each measurement that the rules test, the records in which it is null."""


@dataclass(frozen=True)
class Performance:
    """Sensitivity and precision are over the records in which the label was assessed, or else None."""

    threshold: float
    findings: int
    sensitivity: float | None
    precision: float | None


@dataclass(frozen=True)
class LabelImpact:
    label: str
    positives: int
    removed: int
    added: int
    before: Performance
    after: Performance


@dataclass(frozen=True)
class ModelImpact:
    records: int
    changed: int
    """The records whose findings would differ."""
    labels: list[LabelImpact]
    over_threshold: Contradictions
    """How the new rules judge the labels that are over their thresholds, before decoding."""


def preview_labels(
    rule_set: RuleSet, label_set: LabelSet, measured: Mapping[str, Measurements]
) -> Contradictions:
    """`measured` has the measurements of each record, by its name, or is empty if there are no recordings."""
    decoder = Decoder(rule_set, label_set.labels)
    measurements = {
        name: np.array([measured.get(record, {}).get(name) for record in label_set.records], float)
        for name in rule_set.measurements
    }
    return _contradictions(decoder, label_set.states, measurements, label_set.records, Deadline(CHECK_S))


def preview_model(
    card: Card,
    validation: Validation,
    before: RuleSet,
    after: RuleSet,
    thresholds: Mapping[str, float] | None = None,
) -> ModelImpact:
    """The findings under `before`, beside those under `after` with any new `thresholds`."""
    deadline = Deadline(CHECK_S)
    probabilities, measurements = validation.probabilities, validation.measurements
    old, new = threshold_array(card, {}), threshold_array(card, thresholds or {})
    decoder = Decoder(after, card.labels)
    was = Decoder(before, card.labels).decode_many(probabilities, old, measurements, deadline)
    unchanged = after.text == before.text and not thresholds
    now = was if unchanged else decoder.decode_many(probabilities, new, measurements, deadline)
    labels = [
        LabelImpact(
            label=label,
            positives=int(np.sum(validation.states[:, k] == PRESENT)),
            removed=int(np.sum(was[:, k] & ~now[:, k])),
            added=int(np.sum(~was[:, k] & now[:, k])),
            before=_performance(was[:, k], validation.states[:, k], old[k]),
            after=_performance(now[:, k], validation.states[:, k], new[k]),
        )
        for k, label in enumerate(card.labels)
    ]
    over = (probabilities >= new).astype(np.int8)
    contradictions = _contradictions(decoder, over, measurements, [None] * len(over), deadline)
    return ModelImpact(len(now), int(np.any(was != now, axis=1).sum()), labels, contradictions)


def threshold_array(card: Card, changes: Mapping[str, float]) -> Floats:
    return np.array([changes.get(label, card.thresholds[label]) for label in card.labels])


def _performance(found: Flags, states: States, threshold: float) -> Performance:
    hits = int(np.sum(found & (states == PRESENT)))
    positives, judged = int(np.sum(states == PRESENT)), int(np.sum(found & (states != NOT_ASSESSED)))
    sensitivity, precision = (hits / total if total else None for total in (positives, judged))
    return Performance(float(threshold), int(found.sum()), sensitivity, precision)


def _contradictions(
    decoder: Decoder,
    states: States,
    measurements: Mapping[str, Floats],
    names: Sequence[str | None],
    deadline: Deadline,
) -> Contradictions:
    rule_set, labels = decoder.rule_set, decoder.labels
    null = np.full(len(states), np.nan)
    tested = {name: as_typed(measurements.get(name, null)) for name in rule_set.measurements}
    groups = decoder.conflicts(states, tested, deadline)
    contradicted: list[list[int]] = [[] for _ in rule_set.rules]
    for rows, conflicts in groups:
        for rule in {rule for conflict in conflicts for rule in conflict.rules}:
            contradicted[rule] += rows

    def example(row: int) -> Example:
        values = {
            name: None if np.isnan(column[row]) else float(column[row]) for name, column in tested.items()
        }
        return Example(names[row], [labels[k] for k in np.flatnonzero(states[row] == PRESENT)], values)

    return Contradictions(
        records=len(states),
        contradicted=sum(len(rows) for rows, _ in groups),
        rules=[
            RuleImpact(rule.name, rule.line, len(rows), [example(row) for row in sorted(rows)[:EXAMPLES]])
            for rule, rows in zip(rule_set.rules, contradicted, strict=True)
        ],
        unknown_labels=[label for label in rule_set.labels if label not in labels],
        uncovered_labels=list(decoder.uncovered),
        unmeasured={name: int(np.isnan(column).sum()) for name, column in tested.items()},
    )
