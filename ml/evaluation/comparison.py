"""A candidate model beside the current one, by the diagnoses that each gives for the same records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ml.arrays import Flags, Floats, Ints, States
from ml.datasets.dataset import Dataset, Record
from ml.datasets.provenance import fingerprints
from ml.datasets.splits import group_numbers, split_records
from ml.errors import InputError, Notice
from ml.evaluation.bootstrap import intervals
from ml.evaluation.evaluate import shared_labels
from ml.evaluation.metrics import figures, label_metrics, once, overall_metrics
from ml.inference.batch import diagnose_records
from ml.inference.bundle import read_seen
from ml.inference.model import Model
from ml.labels.label_set import LabelSet, Split
from ml.listing import listing
from ml.rules.formula import RuleSet


@dataclass(frozen=True, eq=False)
class _Answers:
    """One model's, as `[records, labels]`. A refused record's scores are NaN."""

    labels: Sequence[str]
    scores: Floats
    found: Flags

    def select(self, rows: Ints, labels: Sequence[str]) -> tuple[Floats, Flags]:
        cells = np.ix_(rows, np.array([self.labels.index(label) for label in labels], int))
        return self.scores[cells], self.found[cells]


def compare_models(
    dataset: Dataset,
    label_set: LabelSet | None,
    model: Model,
    baseline: Model,
    rule_set: RuleSet,
    split: Split | Literal["all"] | None,
    on_progress: Callable[[float], None],
) -> dict[str, Any]:
    """With no `split`: `test` if the table names one, or else all, less what either model has seen."""
    records = dataset.named(label_set.records) if label_set else list(dataset.records)
    seen = np.isin(
        fingerprints(records), np.concatenate([read_seen(own.folder) for own in (model, baseline)])
    )
    chosen = split or ("test" if label_set and "test" in label_set.splits else "all")
    inside = np.ones(len(records), bool)
    if label_set and chosen != "all":
        inside = np.array(split_records(dataset, label_set)) == chosen
    rows = np.flatnonzero(inside if split else inside & ~seen)

    some = [records[row] for row in rows]
    new = _answer(dataset, some, model, rule_set, lambda done: on_progress(done / 2))
    old = _answer(dataset, some, baseline, rule_set, lambda done: on_progress((1 + done) / 2))
    answered = np.flatnonzero(~np.isnan(new.scores[:, 0] + old.scores[:, 0]))
    if not len(answered):
        raise InputError(
            "empty_split",
            f"The split {chosen!r} has no recording that can be diagnosed and is new to both models. Choose "
            "another dataset, or set split, which also admits recordings that a model was trained on.",
        )
    left_out = {"seen_in_training": int(inside.sum()) - len(rows), "refused": len(rows) - len(answered)}
    rows = rows[answered]

    common = [label for label in model.labels if label in baseline.labels]
    found, was_found = (answers.select(answered, common)[1] for answers in (new, old))
    changes = {"gained": found & ~was_found, "lost": was_found & ~found}
    labels: dict[str, dict[str, Any]] = {
        label: {kind: int(flags[:, k].sum()) for kind, flags in changes.items()}
        | {"model": None, "baseline": None}
        for k, label in enumerate(common)
    }
    overall = {}
    known = [set(shared_labels(own, label_set)) if label_set else set() for own in (model, baseline)]
    scored = [label for label in common if all(label in own for own in known)]
    if label_set and scored:
        truth = label_set.states[rows][:, [label_set.labels.index(label) for label in scored]]
        sides = {"model": new.select(answered, scored), "baseline": old.select(answered, scored)}
        overall = _overall(truth, sides, group_numbers(dataset, label_set)[rows])
        for side, answers in sides.items():
            for label, metrics in label_metrics(scored, truth, *answers)["labels"].items():
                labels[label][side] = metrics
    return {
        "split": chosen,
        "records": len(rows),
        "seen_in_training": int(seen[rows].sum()),
        "left_out": left_out,
        "only_in_model": [label for label in model.labels if label not in common],
        "only_in_baseline": [label for label in baseline.labels if label not in common],
        "overall": overall,
        "labels": labels,
        "changed": listing(
            {"record": records[rows[at]].name}
            | {kind: [common[k] for k in np.flatnonzero(flags[at])] for kind, flags in changes.items()}
            for at in np.flatnonzero((found != was_found).any(1))
        ),
    }


def _answer(
    dataset: Dataset,
    records: Sequence[Record],
    model: Model,
    rule_set: RuleSet,
    on_progress: Callable[[float], None],
) -> _Answers:
    shape = (len(records), len(model.labels))
    answers = _Answers(model.labels, np.full(shape, np.nan), np.zeros(shape, bool))
    for row, result in enumerate(diagnose_records(dataset, records, model, rule_set, None, on_progress)):
        if not isinstance(result, Notice):
            answers.scores[row] = [result.probabilities[label] for label in model.labels]
            answers.found[row, [model.labels.index(finding.label) for finding in result.findings]] = True
    return answers


def _overall(truth: States, sides: dict[str, tuple[Floats, Flags]], groups: Ints) -> dict[str, Any]:
    """The interval is of the difference: both models are scored on each resample of the patients."""

    def differences(counts: Floats) -> dict[str, Floats]:
        new, old = (overall_metrics(truth, *answers, counts) for answers in sides.values())
        return {name: new[name] - old[name] for name in new}

    columns: dict[str, Any] = {
        side: figures(overall_metrics(truth, *answers, once(truth))) for side, answers in sides.items()
    }
    columns |= {"difference": figures(differences(once(truth))), "interval": intervals(differences, groups)}
    return {name: {column: values[name] for column, values in columns.items()} for name in columns["model"]}
