"""What the starter model learns from: PTB-XL, and recordings of the PhysioNet/CinC Challenges."""

import csv
from collections.abc import Container, Sequence
from copy import replace
from pathlib import Path

import numpy as np

from ml.arrays import NOT_ASSESSED, PRESENT
from ml.datasets.dataset import Dataset
from ml.datasets.local import open_local
from ml.labels.label_set import LabelSet
from ml.labels.options import LabelOptions
from ml.tasks import Hints, Sex, measurement_columns

Labelled = tuple[Dataset, LabelSet]

LABELS = (
    *("AF", "AFL", "IAVB", "IRBBB", "LAD", "LAnFB", "LBBB", "LPR", "LQRSV", "LQT", "NSIVCB", "NSR", "PR"),
    *("QAb", "RAD", "RBBB", "SA", "SB", "STach", "SVPB", "TAb", "TInv", "VPB"),
    *("NORM", "MI", "MIs", "LVH", "RVH", "LAE", "STD", "WPW"),
)
MEANS_OTHERWISE = {
    "chapman": ("MI", "LVH"),  # it mostly codes high voltage
    "ningbo": ("AF", "AFL", "NSR", "MI", "LVH"),  # it codes AF as flutter
    "georgia": ("NSR", "MI", "MIs"),  # here and below, NSR is given only where nothing else is
    "cpsc-extra": ("NSR", "MI", "MIs"),
    "cpsc-early-names": ("NSR", "NORM"),
}
"""For each source, the labels that it does not use as PTB-XL does."""
DOUBTFUL_GAIN = "4880/mV"
SEXES: dict[str, Sex] = {"0": "male", "1": "female", "Male": "male", "Female": "female"}


def open_ptb_xl(folder: Path, workdir: Path) -> Labelled:
    """PTB-XL with the starter's labels."""
    table, options = folder / "ptbxl_database.csv", LabelOptions()
    if not table.exists():
        table = folder / "labels.csv"
        options = LabelOptions(columns=("snomed", "superclass", "subclass", "rhythm", "form"))
    dataset, label_set, _ = open_local(folder / "records100", table, "ecg", Hints(), workdir, options)
    return with_ages_and_sexes(dataset, table), starter_labels(dataset, label_set)


def with_ages_and_sexes(dataset: Dataset, table: Path) -> Dataset:
    """PTB-XL has them in its table, not in its headers. Only the report by group uses them."""
    with table.open(encoding="utf-8") as file:
        rows = {Path(row.get("record") or row["filename_lr"]).name: row for row in csv.DictReader(file)}
    records = []
    for record in dataset.records:
        row = rows.get(Path(record.name).name, {})
        age_years, sex = float(row.get("age") or -1), SEXES.get(row.get("sex", ""))
        records.append(replace(record, age_years=age_years if age_years >= 0 else None, sex=sex))
    return replace(dataset, records=records)


def starter_labels(dataset: Dataset, given: LabelSet) -> LabelSet:
    """PTB-XL calls many slow sinus rhythms plain `SR`, so the measured rate chooses the sinus label."""

    def has(*labels: str) -> np.ndarray:
        return (given.states[:, np.isin(given.labels, labels)] == PRESENT).any(1)

    records = dataset.named(given.records)
    rate_bpm = measurement_columns([record.measurements for record in records])["heart_rate_bpm"]
    sinus = has("NSR", "SB", "STach", "SA", "NORM") & ~has("AF", "AFL", "SVT", "PSVT")
    unknown = np.where(sinus, np.isnan(rate_bpm), ~has("AF", "AFL", "SVT", "PSVT", "PR"))
    bands = {"SB": rate_bpm < 60, "NSR": (rate_bpm >= 60) & (rate_bpm <= 100), "STach": rate_bpm > 100}
    columns = [given.labels.index(label) for label in LABELS]
    states = given.states[:, columns]
    for label, in_band in bands.items():
        states[:, LABELS.index(label)] = np.where(unknown, NOT_ASSESSED, sinus & in_band)
    return replace(given, terms=tuple(given.terms[column] for column in columns), states=states)


def open_challenge(folder: Path, workdir: Path, like: LabelSet) -> Labelled:
    """One source, with the labels of `like`. A label that it never uses is not assessed."""
    dataset, given, _ = open_local(folder, None, "ecg", Hints(), workdir / folder.name)
    doubtful = {header.stem for header in folder.glob("*.hea") if DOUBTFUL_GAIN in header.read_text()}
    given = given.restrict(set(given.records) - doubtful)
    states = np.full((len(given.records), len(like.labels)), NOT_ASSESSED, np.int8)
    for label, column in zip(given.labels, given.states.T, strict=True):
        if label in like.labels and label not in MEANS_OTHERWISE[folder.name] and (column == PRESENT).any():
            states[:, like.labels.index(label)] = column
    return dataset, replace(given, vocabulary=like.vocabulary, terms=like.terms, states=states)


def only(data: Labelled, names: Container[str]) -> Labelled:
    return data[0], data[1].restrict(names)


def join(parts: Sequence[Labelled]) -> Labelled:
    """Local datasets with the same labels, as one. A part may come twice. No split means `train`."""
    records = [
        replace(record, name=f"{number}/{record.name}", shard=f"{dataset.folder}/{record.shard}".lstrip("/"))
        for number, (dataset, label_set) in enumerate(parts)
        for record in dataset.named(label_set.records)
    ]
    label_sets = [label_set for _, label_set in parts]
    return replace(parts[0][0], records=records, folder=""), replace(
        label_sets[0],
        records=tuple(record.name for record in records),
        states=np.concatenate([label_set.states for label_set in label_sets]),
        patients=tuple(patient for label_set in label_sets for patient in label_set.patients),
        splits=tuple(split or "train" for label_set in label_sets for split in label_set.splits),
    )
