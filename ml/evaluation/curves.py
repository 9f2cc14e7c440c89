"""One label's ROC, precision-recall and calibration curves."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import NOT_ASSESSED, PRESENT, Floats, States

STEPS = 200
BINS = 10


@dataclass(frozen=True)
class Point:
    """What calling every probability at or over the threshold a finding would give."""

    threshold: float
    sensitivity: float
    specificity: float
    precision: float


@dataclass(frozen=True)
class Bin:
    """The records whose probabilities lie in one tenth of the range."""

    records: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Curves:
    positives: int
    negatives: int
    points: list[Point]
    """From the highest threshold down. There are none without both positives and negatives."""
    operating_point: Point | None
    """At the given threshold, unless nothing reaches it."""
    calibration: list[Bin]


def label_curves(states: States, probabilities: Floats, threshold: float) -> Curves:
    """From `[records]` of each. What was not assessed is skipped."""
    assessed = states != NOT_ASSESSED
    present, scores = states[assessed] == PRESENT, probabilities[assessed].astype(np.float64)
    positive, negative = np.sort(scores[present]), np.sort(scores[~present])

    def at(cut: float) -> Point:
        hits, alarms = (len(group) - int(np.searchsorted(group, cut)) for group in (positive, negative))
        return Point(cut, hits / len(positive), 1 - alarms / len(negative), hits / (hits + alarms))

    points, operating_point = [], None
    if len(positive) and len(negative):
        # Even steps through each group, so that neither axis of a plot has a long gap.
        cuts = [
            np.quantile(group, np.linspace(0, 1, STEPS), method="nearest") for group in (positive, negative)
        ]
        points = [at(cut) for cut in np.unique(cuts)[::-1].tolist()]
        operating_point = at(threshold) if threshold <= scores.max() else None
    tenths = np.minimum(scores * BINS, BINS - 1).astype(int)
    bins = [
        Bin(int(inside.sum()), float(scores[inside].mean()), float(present[inside].mean()))
        for inside in (tenths == tenth for tenth in np.unique(tenths))
    ]
    return Curves(len(positive), len(negative), points, operating_point, bins)
