"""A label set's records, ranked by how likely they are to be wrong, each with a correction and a reason."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import expit

from ml.arrays import NOT_ASSESSED, PRESENT, Flags, Floats, Ints, States
from ml.audit.doubt import measure_doubt
from ml.errors import InputError
from ml.labels.label_set import LabelSet
from ml.rules.decoder import Decoder
from ml.rules.formula import RuleSet

CORRECT_FROM = 0.75
"""The doubt at which a label is changed."""
BROKEN_RULE = 1e6
"""The doubt that a broken rule stands for. It multiplies the rest, which so still orders such records."""


@dataclass(frozen=True)
class Entry:
    rank: int
    record: str
    score: float
    given: list[str]
    suspect: list[str]
    """What the correction changes or, if it changes nothing, the most doubtful label."""
    suggested: list[str]
    rules: list[str]
    """Those that the given labels break."""
    reason: str

    @property
    def corrects(self) -> bool:
        return self.suggested != self.given


def rank_records(
    label_set: LabelSet, rows: Ints, logits: Floats, rule_set: RuleSet, measurements: Mapping[str, Floats]
) -> list[Entry]:
    """An entry for each of these rows of the label set, from their out-of-fold `[rows, labels]` logits."""
    states, labels, rules = label_set.states[rows], label_set.labels, Decoder(rule_set, label_set.labels)
    present = states == PRESENT
    if not present.any():
        raise InputError("no_labels", "No usable recording has a label. The import report says why.")
    doubt = measure_doubt(logits, states)
    broken: dict[int, list[str]] = {}
    for group, conflicts in rules.conflicts(states, measurements):
        names = dict.fromkeys(rule_set.rules[rule].name for conflict in conflicts for rule in conflict.rules)
        broken |= {index: list(names) for index in group}
    odds = doubt.records.copy()
    odds[list(broken)] = BROKEN_RULE * (1 + odds[list(broken)])
    suggested = _suggest(states, doubt.labels, rules, measurements)

    likeliest = np.where(states == NOT_ASSESSED, -1, doubt.labels).argmax(axis=1).tolist()
    probabilities, scores = expit(logits), (odds / (1 + odds)).tolist()

    entries = []
    for rank, index in enumerate(np.argsort(-odds, kind="stable").tolist(), 1):
        given, better = present[index].tolist(), suggested[index].tolist()
        changed = [] if given == better else np.flatnonzero(suggested[index] != present[index]).tolist()
        suspects = changed or [likeliest[index]]
        facts = [(labels[label], given[label], probabilities.item(index, label)) for label in suspects]
        entries.append(
            Entry(
                rank,
                label_set.records[rows[index]],
                scores[index],
                list(compress(labels, given)),
                [labels[label] for label in suspects],
                list(compress(labels, better)),
                broken.get(index, []),
                _reason(facts, broken.get(index, []), bool(changed)),
            )
        )
    return entries


def summarise(entries: Sequence[Entry], label_set: LabelSet) -> dict[str, Any]:
    """JSON values. A record that is unfit, or has nothing assessed, is not audited."""
    removed = Counter(label for e in entries for label in e.given if label not in e.suggested)
    added = Counter(label for e in entries for label in e.suggested if label not in e.given)
    return {
        "records": len(entries),
        "not_audited": len(label_set.records) - len(entries),
        "break_rules": sum(bool(entry.rules) for entry in entries),
        "corrections": sum(entry.corrects for entry in entries),
        "removed": dict(removed.most_common()),
        "added": dict(added.most_common()),
    }


def _suggest(states: States, doubts: Floats, rules: Decoder, measurements: Mapping[str, Floats]) -> Flags:
    """Change each doubted label, and then the most doubtful ones until the rules hold."""
    wrong, assessed = doubts / (doubts + CORRECT_FROM), states != NOT_ASSESSED
    probabilities, thresholds = np.where(states == PRESENT, 1 - wrong, wrong), np.full(states.shape[1], 0.5)
    suggested: Flags = probabilities >= thresholds
    drafts = np.where(assessed, suggested, NOT_ASSESSED).astype(np.int8)
    for row in np.flatnonzero(rules.violations(drafts, measurements)):
        measured = {name: None if np.isnan(v[row]) else float(v[row]) for name, v in measurements.items()}
        unassessed = list(compress(rules.labels, ~assessed[row]))
        suggested[row] = rules.decode(probabilities[row], thresholds, measured, (), unassessed).present
    return suggested


def _reason(suspects: Iterable[tuple[str, bool, float]], rules: Sequence[str], corrects: bool) -> str:
    sentences = [f"The labels break {', '.join(rules)}."] if rules else []
    views = [
        f"{label}, which is {'given' if given else 'not given'}, at {probability:.0%}"
        for label, given, probability in suspects
    ]
    sentences.append(f"A network that never saw this patient puts {', and '.join(views)}.")
    return " ".join(sentences if corrects else [*sentences, "That is too little evidence to change it."])
