import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score

from ml.evaluation.curves import STEPS, Point, label_curves


def test_a_case_worked_by_hand():
    states, scores = np.array([1, 0, 1, -1, 0, 0]), np.array([0.9, 0.7, 0.7, 0.99, 0.2, 0.2])
    curves = label_curves(states, scores, 0.8)
    assert (curves.positives, curves.negatives) == (2, 3)
    assert curves.points == [Point(0.9, 0.5, 1, 1), Point(0.7, 1, 1 - 1 / 3, 2 / 3), Point(0.2, 1, 0, 0.4)]
    assert curves.operating_point == Point(0.8, 0.5, 1, 1)
    assert label_curves(states, scores, 0.95).operating_point is None


def test_a_thinned_curve_keeps_the_area_and_the_bins_of_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.beta(0.3, 3, 20_000)
    states = (random.random(len(scores)) < scores).astype(np.int8)
    curves = label_curves(states, scores, 0.5)
    across, up = np.array(
        [(0, 0), *((1 - point.specificity, point.sensitivity) for point in curves.points)]
    ).T
    assert len(curves.points) <= 2 * STEPS
    assert np.trapezoid(up, across) == pytest.approx(roc_auc_score(states, scores), abs=1e-3)
    observed, predicted = calibration_curve(states, scores, n_bins=10, strategy="uniform")
    assert [bin.observed for bin in curves.calibration] == pytest.approx(observed)
    assert [bin.predicted for bin in curves.calibration] == pytest.approx(predicted)


@pytest.mark.parametrize("states", [[0, 0], [1, -1], [-1, -1]])
def test_there_is_no_curve_without_both_kinds_of_record(states):
    curves = label_curves(np.array(states), np.array([0.2, 1.0]), 0.5)
    assert (curves.points, curves.operating_point) == ([], None)
