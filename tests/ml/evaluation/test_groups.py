import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ml.datasets.dataset import Record
from ml.evaluation.calibration import calibration_error
from ml.evaluation.groups import by_group


def test_each_group_is_scored_on_its_own_records_and_its_common_labels():
    random = np.random.default_rng(0)
    people = [("female", 39.9)] * 60 + [("male", 40)] * 60 + [(None, None)] * 30 + [("male", 17)] * 5
    records = [Record("", "", "", 0, 0, {}, sex=sex, age_years=age) for sex, age in people]
    states = random.integers(2, size=(len(people), 2)).astype(np.int8)
    states[4:60, 1] = 0
    scores = random.random(states.shape)
    groups = by_group(records, states, scores, scores > 0.5)
    assert {name: (row["records"], row["labels"]) for name, row in groups.items()} == {
        "female": (60, 1),
        "male": (65, 2),
        "18 to 39": (60, 1),
        "40 to 59": (60, 2),
    }
    assert groups["female"]["macro_auc"] == pytest.approx(roc_auc_score(states[:60, 0], scores[:60, 0]))
    assert groups["female"]["everyone"]["macro_auc"] == pytest.approx(
        roc_auc_score(states[:, 0], scores[:, 0])
    )
    assert groups["40 to 59"]["macro_auc"] == pytest.approx(roc_auc_score(states[60:120], scores[60:120]))


def test_calibration_error_by_hand():
    probabilities = np.array([[0.25] * 4 + [1.0, 0.9, 0.5], [0.7] * 7]).T
    states = np.array([[1, 0, 0, 0, 1, 0, -1], [0] * 7], np.int8).T
    assert calibration_error(probabilities, states) == pytest.approx((0 + abs(1.9 - 1)) / 6)
    assert calibration_error(probabilities[:, 1:], states[:, 1:]) is None
