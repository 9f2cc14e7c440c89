"""Metrics over arrays. Each skips what was not assessed, and is None where it is undefined.

All are computed from `counts`, `[samples, records]`: how often each record is in each sample of the data.
The data as it stands is one sample, and a bootstrap is many. Inside, what is undefined is NaN.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ml.arrays import ABSENT, NOT_ASSESSED, PRESENT, Flags, Floats, States

Figures = dict[str, float | None]


def ranking_metrics(states: States, scores: Floats) -> Figures:
    """Macro AUC and mAP of `[records, labels]` scores."""
    return figures(_macro_ranking(*_ranking(states, scores, once(states))))


def merit(epoch: Mapping[str, Any]) -> float:
    """What epochs and settings are chosen by: macro AUC plus mAP on the validation split."""
    return float((epoch["val_macro_auc"] or 0) + (epoch["val_map"] or 0))


def label_metrics(labels: Sequence[str], states: States, scores: Floats, found: Flags) -> dict[str, Any]:
    """How well the scores rank and how right the findings are, for each label and over all of them."""
    counts = once(states)
    auc, average_precision = _ranking(states, scores, counts)
    positives, right, wrong = _tally(states, found, counts)
    assessed = (states != NOT_ASSESSED).sum(0)
    columns = {
        "sensitivity": ratio(right, positives),
        "specificity": 1 - ratio(wrong, assessed - positives),
        "precision": ratio(right, right + wrong),
        "f1": _f1(positives, right, wrong),
        "auc": auc,
        "average_precision": average_precision,
    }
    rows = {
        label: {"assessed": int(assessed[index]), "positives": int(positives[0, index])}
        | figures({name: values[:, index] for name, values in columns.items()})
        for index, label in enumerate(labels)
    }
    return {**figures(overall_metrics(states, scores, found, counts)), "labels": rows}


def overall_metrics(states: States, scores: Floats, found: Flags, counts: Floats) -> dict[str, Floats]:
    """`[samples]` for each figure. A mean over labels leaves out those with no positives."""
    return _macro_ranking(*_ranking(states, scores, counts)) | finding_metrics(states, found, counts)


def finding_metrics(states: States, found: Flags, counts: Floats) -> dict[str, Floats]:
    positives, right, wrong = _tally(states, found, counts)
    recall = _mean(ratio(right, positives))
    precision = _mean(np.where(positives > 0, right / np.maximum(right + wrong, 1), np.nan))

    judged = (states != NOT_ASSESSED).any(1)
    shared = (found & (states == PRESENT)).sum(1)
    differing = np.where(found, states == ABSENT, states == PRESENT).sum(1)

    def by_record(weight: int) -> Floats:
        """A record that rightly has no findings is wholly right."""
        values = np.where(differing, weight * shared / np.maximum(weight * shared + differing, 1), 1)
        return ratio(counts @ (values * judged), counts @ judged)

    return {
        "macro_f1": _mean(_f1(positives, right, wrong)),
        "of1": _f1(positives.sum(1), right.sum(1), wrong.sum(1)),
        "cf1": 2 * precision * recall / np.maximum(precision + recall, 1e-12),
        "accuracy": by_record(1),
        "f1": by_record(2),
        "subset_accuracy": by_record(0),
    }


def once(states: States) -> Floats:
    """The `counts` of the data as it stands."""
    return np.ones((1, len(states)))


def figures(metrics: Mapping[str, Floats]) -> Figures:
    """Those of the one sample, as JSON values."""
    return {name: None if np.isnan(value) else float(value) for name, [value] in metrics.items()}


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _ranking(states: States, scores: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """`[samples, labels]` AUC and uninterpolated average precision. Equal scores share one threshold."""
    auc, average_precision = np.empty((2, len(counts), states.shape[1]))
    by_record = np.ascontiguousarray(counts.T)
    for label, (column, values) in enumerate(zip(states.T, -scores.T, strict=True)):
        order = np.argsort(values)
        present, absent = order[column[order] == PRESENT], order[column[order] == ABSENT]
        weights = by_record[present]
        hits, alarms = _running_totals(weights), _running_totals(by_record[absent])
        hits_here = hits[np.searchsorted(values[present], values[present], "right")]
        alarms_before = alarms[np.searchsorted(values[absent], values[present], "left")]
        alarms_here = alarms[np.searchsorted(values[absent], values[present], "right")]
        auc[:, label] = 1 - ratio((weights * (alarms_before + alarms_here)).sum(0) / 2, hits[-1] * alarms[-1])
        precisions = hits_here / np.maximum(hits_here + alarms_here, 1)
        average_precision[:, label] = ratio((weights * precisions).sum(0), hits[-1])
    return auc, average_precision


def _running_totals(weights: Floats) -> Floats:
    totals = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, 0, out=totals[1:])
    return totals


def _macro_ranking(auc: Floats, average_precision: Floats) -> dict[str, Floats]:
    return {"macro_auc": _mean(auc), "map": _mean(average_precision)}


def _tally(states: States, found: Flags, counts: Floats) -> tuple[Floats, Floats, Floats]:
    """`[samples, labels]`: the positives, the right findings and the wrong ones."""
    present = states == PRESENT
    return counts @ present, counts @ (found & present), counts @ (found & (states == ABSENT))


def _f1(positives: Floats, right: Floats, wrong: Floats) -> Floats:
    return ratio(2 * right, np.where(positives > 0, positives + right + wrong, 0))


def _mean(values: Floats) -> Floats:
    return ratio(np.nansum(values, 1), (~np.isnan(values)).sum(1).astype(float))
