"""What ties a model to the data that it was trained on."""

import json
from collections.abc import Iterable
from hashlib import sha256

import numpy as np

from ml.arrays import Ints
from ml.datasets.dataset import Dataset, Record
from ml.labels.label_set import LabelSet
from ml.rules.formula import RuleSet


def hashes(dataset: Dataset, label_set: LabelSet, rule_set: RuleSet) -> dict[str, str]:
    names = json.dumps([label_set.labels, label_set.records, label_set.splits]).encode()
    return {
        "data": hash_records(dataset.named(label_set.records)),
        "labels": sha256(names + label_set.states.tobytes()).hexdigest(),
        "rules": sha256(rule_set.text.encode()).hexdigest(),
    }


def hash_records(records: Iterable[Record]) -> str:
    """Of the signals alone, whatever their names and order."""
    return sha256("".join(sorted(record.digest for record in records)).encode()).hexdigest()


def fingerprints(records: Iterable[Record]) -> Ints:
    """The start of each signal's hash: enough to tell that a model has seen it."""
    return np.array([int(record.digest[:15], 16) for record in records], np.int64)
