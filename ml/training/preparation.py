"""From a dataset's records to the arrays that training takes."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ml.arrays import NOT_ASSESSED, Inputs, Ints
from ml.datasets.dataset import Dataset, Record
from ml.labels.label_set import LabelSet
from ml.training.blueprint import Blueprint
from ml.training.examples import cache_inputs


def usable_rows(records: Sequence[Record], label_set: LabelSet) -> Ints:
    """The label set's rows, less those whose record is unfit or has nothing assessed."""
    fit = np.array([record.refusal is None for record in records], bool)
    return np.flatnonzero((label_set.states != NOT_ASSESSED).any(1) & fit)


def prepare_inputs(
    dataset: Dataset,
    records: Sequence[Record],
    blueprint: Blueprint,
    path: Path,
    on_progress: Callable[[float], None],
) -> list[Inputs]:
    """Preprocess the records into the file at `path`, and return views of it."""

    def preprocessed() -> Iterator[Inputs]:
        for done, array in enumerate(blueprint.inputs(dataset.samples(records))):
            on_progress(done / len(records))
            yield array

    path.parent.mkdir(parents=True, exist_ok=True)
    return cache_inputs(preprocessed(), path)
