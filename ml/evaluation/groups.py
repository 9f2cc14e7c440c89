"""Whether a model serves everyone alike: its figures by sex and by age."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.arrays import PRESENT, Flags, Floats, States
from ml.datasets.dataset import Record
from ml.evaluation.metrics import figures, once, overall_metrics

AGE_BANDS = {"under 18": 18, "18 to 39": 40, "40 to 59": 60, "60 to 74": 75, "75 and over": np.inf}
"""Each ends just below its number of years."""
FEWEST_RECORDS = 20
FEWEST_POSITIVES = 5


def by_group(records: Sequence[Record], states: States, scores: Floats, found: Flags) -> dict[str, Any]:
    """Each group is scored on the labels with enough positives in it, and `everyone` on those same labels."""
    groups = np.array([(record.sex or "", _age_band(record.age_years)) for record in records])
    report = {}
    for name in ("female", "male", *AGE_BANDS):
        inside = (groups == name).any(1)
        common = (states[inside] == PRESENT).sum(0) >= FEWEST_POSITIVES
        if inside.sum() >= FEWEST_RECORDS and common.any():
            counts = np.vstack([inside, once(states)])
            both = overall_metrics(states[:, common], scores[:, common], found[:, common], counts)
            own, everyone = (
                figures({key: both[key][[row]] for key in ("macro_auc", "macro_f1")}) for row in (0, 1)
            )
            report[name] = {
                "records": int(inside.sum()),
                "labels": int(common.sum()),
                **own,
                "everyone": everyone,
            }
    return report


def _age_band(years: float | None) -> str:
    return "" if years is None else next(name for name, end in AGE_BANDS.items() if years < end)
