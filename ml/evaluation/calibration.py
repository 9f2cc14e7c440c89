"""Calibration and thresholds. For a label with few positives, both stay near a default."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from ml.arrays import NOT_ASSESSED, PRESENT, Flags, Floats, States

PRIOR_SPREAD = np.array([0.25, 1.0])
"""Standard deviations of the prior on the slope, around 1, and on the intercept, around 0."""
DEFAULT_THRESHOLD = 0.3
DEFAULT_WEIGHT = 10
"""The default threshold counts for as much as this many positives."""
LOWEST_THRESHOLD = 0.2


class Calibration(NamedTuple):
    """Each is `[labels]`."""

    slopes: Floats
    intercepts: Floats
    thresholds: Floats

    def probabilities(self, logits: Floats) -> Floats:
        return np.asarray(expit(self.slopes * logits + self.intercepts))


def calibrate(logits: Floats, states: States) -> Calibration:
    """From a validation split's `[records, labels]`."""
    fitted = []
    for scores, column in zip(logits.astype(np.float64).T, states.T, strict=True):
        scores, truth = scores[column != NOT_ASSESSED], column[column != NOT_ASSESSED] == PRESENT
        slope, intercept = fit_calibration(scores, truth)
        fitted.append((slope, intercept, choose_threshold(expit(slope * scores + intercept), truth)))
    return Calibration(*np.array(fitted).T)


def calibration_error(probabilities: Floats, states: States) -> float | None:
    """Expected calibration error in ten equal bins, averaged over the labels that have positives."""
    errors = []
    for scores, column in zip(probabilities.T, states.T, strict=True):
        scores, truth = scores[column != NOT_ASSESSED], column[column != NOT_ASSESSED] == PRESENT
        if truth.any():
            gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), scores - truth)
            errors.append(np.abs(gaps).sum() / len(scores))
    return float(np.mean(errors)) if errors else None


def fit_calibration(logits: Floats, truth: Flags) -> tuple[float, float]:
    """Platt scaling: the slope and intercept that make `sigmoid(slope * logit + intercept)` a probability."""
    design = np.column_stack([logits, np.ones(len(logits))])

    def objective(line: Floats) -> tuple[float, Floats]:
        scores, distance = design @ line, (line - (1, 0)) / PRIOR_SPREAD
        loss = -log_expit(np.where(truth, scores, -scores)).sum() + distance @ distance / 2
        return loss, design.T @ (expit(scores) - truth) + distance / PRIOR_SPREAD

    # A positive slope keeps the network's ranking, whatever a small validation split says.
    slope, intercept = minimize(objective, np.array([1.0, 0.0]), jac=True, bounds=[(0.1, 10), (-20, 20)]).x
    return float(slope), float(intercept)


def choose_threshold(probabilities: Floats, truth: Flags) -> float:
    """Half the best F1 that any threshold reaches.

    For calibrated probabilities that is the threshold which maximises F1, and it varies far less between
    samples than the best threshold itself.
    """
    positives = int(truth.sum())
    if not positives:
        return DEFAULT_THRESHOLD
    hits = truth[np.argsort(-probabilities, kind="stable")].cumsum()
    best_f1 = (2 * hits / (positives + np.arange(1, len(hits) + 1))).max()
    shrunk = (positives * best_f1 / 2 + DEFAULT_WEIGHT * DEFAULT_THRESHOLD) / (positives + DEFAULT_WEIGHT)
    return max(float(shrunk), LOWEST_THRESHOLD)
