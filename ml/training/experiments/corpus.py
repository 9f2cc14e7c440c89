"""A label set's usable records, preprocessed once into a folder that any number of processes can map."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.arrays import Ints, States
from ml.datasets.dataset import Dataset
from ml.datasets.splits import group_numbers, split_records
from ml.errors import InputError
from ml.labels.label_set import LabelSet
from ml.tasks import MEASUREMENTS, measurement_columns
from ml.training.blueprint import Blueprint
from ml.training.examples import Examples
from ml.training.preparation import prepare_inputs, usable_rows

INPUTS, INDEX = FILES = ("inputs", "index.npz")
SPLITS = ("train", "val", "test")
VALIDATION_EVERY = 10
"""Of the patients outside a fold, one in this many is for validation."""


@dataclass(frozen=True, eq=False)
class Corpus:
    examples: Examples
    rows: Ints
    """`[records]`: where each is in the label set."""
    splits: Ints
    """`[records]`: indices into SPLITS."""
    groups: Ints
    """`[records]`: patients, numbered from 0."""

    def parts(self, fold: int | None, folds: int | None) -> Sequence[Ints]:
        """The training, validation and test records: of one fold by patient, or else of the splits."""
        splits = self.splits
        if folds:
            turn, place = np.divmod(self.groups, folds)
            splits = np.where(place == fold, 2, turn % VALIDATION_EVERY == 0)
        training, validation, test = parts = [np.flatnonzero(splits == index) for index in range(len(SPLITS))]
        if len(training) < 2 or not len(validation) or not len(test):
            raise InputError(
                "too_few_records",
                f"{len(training)} usable recordings are left to train on, {len(validation)} to validate on "
                f"and {len(test)} to test on. It takes at least 2, 1 and 1. "
                + ("Use fewer folds, or add patients." if folds else "Name a test split, or use folds."),
            )
        return parts

    def subset(self, records: Ints, states: States) -> Examples:
        """These records, with their labels from the corpus-wide `states`."""
        measurements = {name: values[records] for name, values in self.examples.measurements.items()}
        return Examples([self.examples.inputs[record] for record in records], states[records], measurements)


def write_corpus(
    dataset: Dataset,
    label_set: LabelSet,
    blueprint: Blueprint,
    folder: Path,
    on_progress: Callable[[float], None],
) -> None:
    records = dataset.named(label_set.records)
    rows = usable_rows(records, label_set)
    if not len(rows):
        raise InputError("too_few_records", "No labelled recording is usable. The import report says why.")
    records = [records[row] for row in rows]
    inputs = prepare_inputs(dataset, records, blueprint, folder / INPUTS, on_progress)
    np.savez(
        folder / INDEX,
        shapes=[array.shape for array in inputs],
        dtype=inputs[0].dtype.str,
        states=label_set.states[rows],
        measurements=list(measurement_columns([record.measurements for record in records]).values()),
        rows=rows,
        splits=np.array([SPLITS.index(split) for split in split_records(dataset, label_set)])[rows],
        groups=np.unique(group_numbers(dataset, label_set)[rows], return_inverse=True)[1],
    )


def read_corpus(folder: Path) -> Corpus:
    with np.load(folder / INDEX) as index:
        shapes, mapped = index["shapes"].tolist(), np.memmap(folder / INPUTS, str(index["dtype"]), "r")
        pieces = np.split(np.asarray(mapped), np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        inputs = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        examples = Examples(
            inputs, index["states"], dict(zip(MEASUREMENTS, index["measurements"], strict=True))
        )
        return Corpus(examples, index["rows"], index["splits"], index["groups"])
