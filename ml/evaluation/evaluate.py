"""Scoring a model on a label set, by the very diagnoses that it would give."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from ml.arrays import NOT_ASSESSED, Floats, States
from ml.datasets.dataset import Dataset
from ml.datasets.provenance import fingerprints, hash_records
from ml.datasets.splits import group_numbers, split_records
from ml.errors import InputError, Notice
from ml.evaluation.bootstrap import intervals
from ml.evaluation.calibration import calibration_error
from ml.evaluation.challenge import Weights, challenge_gains, challenge_score
from ml.evaluation.groups import by_group
from ml.evaluation.metrics import figures, label_metrics, once, overall_metrics
from ml.inference.batch import diagnose_records
from ml.inference.bundle import read_seen
from ml.inference.diagnosis import Diagnosis
from ml.inference.model import Model
from ml.labels.label_set import LabelSet, Split
from ml.rules.formula import SAFETY, RuleSet
from ml.tasks import measurement_columns


def evaluate(
    dataset: Dataset,
    label_set: LabelSet,
    model: Model,
    rule_set: RuleSet,
    split: Split | Literal["all"] | None,
    on_progress: Callable[[float], None],
    challenge_weights: Weights | None = None,
) -> dict[str, Any]:
    """Metrics for the labels that the model and the label set share.

    With no `split`, it takes the test split if the table names one or the model was trained on these very
    recordings, and otherwise everything.
    """
    shared = shared_labels(model, label_set)
    if not shared:
        raise InputError(
            "no_shared_labels",
            f"The model {model.name} has none of these labels. It knows: {', '.join(model.labels)}.",
        )
    records = dataset.named(label_set.records)
    trained_on = model.card.hashes["data"] == hash_records(records)
    split = split or ("test" if trained_on or "test" in label_set.splits else "all")
    splits = split_records(dataset, label_set)
    rows = [row for row in range(len(records)) if split in ("all", splits[row])]

    results = diagnose_records(dataset, [records[row] for row in rows], model, rule_set, None, on_progress)
    refused: Counter[str] = Counter()
    scored = []
    for row, result in zip(rows, results, strict=True):
        if isinstance(result, Notice):
            refused[result.code] += 1
        else:
            scored.append(
                (
                    row,
                    np.array(list(result.probabilities.values())),
                    _moments(result, model.labels),
                    result.measurements,
                )
            )
    if not scored:
        raise InputError(
            "empty_split", f"No recording in the split {split!r} can be diagnosed. Choose another, or `all`."
        )

    rows, probabilities, moments, measurements = map(list, zip(*scored, strict=True))
    scores, found = np.array(probabilities), np.array([(states > 0).any(0) for states in moments])
    own = [model.labels.index(label) for label in shared]
    truth = label_set.states[np.ix_(rows, [label_set.labels.index(label) for label in shared])]
    decoder = model.decoder(rule_set)
    before = decoder.violations(
        (scores >= model.thresholds).astype(np.int8), measurement_columns(measurements)
    )
    each_moment = [values for values, states in zip(measurements, moments, strict=True) for _ in states]
    after = decoder.violations(np.concatenate(moments), measurement_columns(each_moment))
    gains = None
    if challenge_weights:
        gains = challenge_gains(
            challenge_weights, label_set.terms, label_set.states[rows], model.card.terms, found
        )

    def measure(counts: Floats) -> dict[str, Floats]:
        challenge = {} if gains is None else {"challenge_score": challenge_score(gains, counts)}
        return overall_metrics(truth, scores[:, own], found[:, own], counts) | challenge

    return {
        "split": split,
        "records": len(rows),
        "refused": dict(refused),
        "seen_in_training": int(
            np.isin(fingerprints(records[row] for row in rows), read_seen(model.folder)).sum()
        ),
        "violations_before_decoding": float(before.mean()),
        "violations_after_decoding": float(after.sum() / len(rows)),
        "labels_the_model_lacks": [label for label in label_set.labels if label not in shared],
        **label_metrics(shared, truth, scores[:, own], found[:, own]),
        **figures(measure(once(truth))),
        "calibration_error": calibration_error(scores[:, own], truth),
        "groups": by_group([records[row] for row in rows], truth, scores[:, own], found[:, own]),
        "intervals": intervals(measure, group_numbers(dataset, label_set)[rows]),
    }


def shared_labels(model: Model, label_set: LabelSet) -> list[str]:
    """One spelling can be a vocabulary's label on one side and a user's own on the other."""
    meanings = {(term.label, term.snomed) for term in label_set.terms}
    return [term.label for term in model.card.terms if (term.label, term.snomed) in meanings]


def _moments(diagnosis: Diagnosis, labels: Sequence[str]) -> States:
    """`[moments, labels]`: what is stated at the start of each span. What is withheld is unknown."""
    spans = {finding.label: finding.spans_s or [(0, np.inf)] for finding in diagnosis.findings}
    starts_s = np.array(sorted({start for own in spans.values() for start, _ in own} or {0}))
    states = np.zeros((len(starts_s), len(labels)), np.int8)
    for label, own in spans.items():
        for start, end in own:
            states[(start <= starts_s) & (starts_s < end), labels.index(label)] = 1
    states[:, [labels.index(c.label) for c in diagnosis.overruled if c.rules == (SAFETY,)]] = NOT_ASSESSED
    return states
