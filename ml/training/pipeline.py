"""From a dataset and a label set to a bundle: prepare, train, calibrate, export, evaluate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from ml.arrays import NOT_ASSESSED, PRESENT
from ml.datasets.dataset import Dataset, Record
from ml.datasets.provenance import fingerprints, hashes
from ml.datasets.splits import split_records
from ml.errors import InputError
from ml.evaluation.evaluate import evaluate
from ml.inference.bundle import check_free, new_bundle, read_seen, write_card, write_seen, write_validation
from ml.inference.card import Card, Validation
from ml.inference.model import Model
from ml.labels.label_set import LabelSet, Split
from ml.rules.decoder import Decoder
from ml.rules.formula import RuleSet
from ml.tasks import Options, get_task, measurement_columns, require_extra
from ml.training.blueprint import Blueprint, Parent
from ml.training.examples import Examples
from ml.training.export import read_network, write_network
from ml.training.hooks import Hooks
from ml.training.learner import get_learner
from ml.training.loop import train
from ml.training.preparation import prepare_inputs, usable_rows
from ml.training.settings import TrainSettings, check_trainable

Progress = Callable[[float], None]


def train_bundle(
    dataset: Dataset,
    label_set: LabelSet,
    rule_set: RuleSet,
    settings: TrainSettings,
    out: Path,
    workdir: Path,
    init: Model | None,
    hooks: Hooks,
) -> Card:
    """`out` appears whole or not at all. `workdir` is scratch space, which the caller deletes."""

    def stage(start: float, end: float) -> Progress:
        return lambda fraction: hooks.on_progress(start + fraction * (end - start))

    check_free(out)
    check_trainable(settings, label_set, rule_set)
    assessed = (label_set.states != NOT_ASSESSED).any(0)
    label_set = replace(
        label_set, terms=tuple(compress(label_set.terms, assessed)), states=label_set.states[:, assessed]
    )
    blueprint = plan(dataset.task, label_set.labels, init, settings.task_options)
    records = dataset.named(label_set.records)
    splits = split_records(dataset, label_set)
    usable: dict[Split, list[int]] = {"train": [], "val": [], "test": []}
    for row in usable_rows(records, label_set).tolist():
        usable[splits[row]].append(row)
    training, validation = _prepare(dataset, records, label_set, usable, blueprint, workdir, stage(0, 0.05))
    rules = Decoder(rule_set, label_set.labels)
    trained = train(
        blueprint, training, validation, rules, settings, replace(hooks, on_progress=stage(0.05, 0.9))
    )

    logits = blueprint.logits(trained.network, validation.inputs)
    fitted = trained.calibrate(logits)
    lines = zip(fitted.slopes.tolist(), fitted.intercepts.tolist(), strict=True)

    card = Card(
        task=dataset.task,
        vocabulary=label_set.vocabulary,
        terms=label_set.terms,
        preprocessing=dict(blueprint.preprocessing),
        network=dict(blueprint.network),
        head=trained.head,
        thresholds=dict(zip(label_set.labels, fitted.thresholds.tolist(), strict=True)),
        calibration=dict(zip(label_set.labels, lines, strict=True)),
        training={
            "method": settings.method,
            "options": settings.all_options,
            "task_options": dict(blueprint.learner.options),
            "seed": settings.seed,
            "epochs": len(trained.history),
            "best_epoch": trained.best_epoch,
            "records": {"train": len(training.states), "val": len(validation.states)},
            "positives": dict(
                zip(label_set.labels, (training.states == PRESENT).sum(0).tolist(), strict=True)
            ),
            "labels_without_rules": list(rules.uncovered),
        },
        metrics={"epochs": trained.history},
        hashes=hashes(dataset, label_set, rule_set),
        parent=init.name if init else None,
    )
    with new_bundle(out) as folder:
        [example] = dataset.samples([records[usable["val"][0]]])
        window = blueprint.task.preprocess(example, blueprint.preprocessing)[0]
        write_network(folder, blueprint.whole(trained.network), card, window)
        write_validation(
            folder,
            Validation(fitted.probabilities(logits), validation.states, dict(validation.measurements)),
        )
        seen = fingerprints(records[row] for row in usable["train"] + usable["val"])
        write_seen(folder, np.r_[seen, read_seen(init.folder)] if init else seen)
        write_card(folder, card)
        model = Model(folder, out.name, torch.get_num_threads())
        reports: tuple[tuple[Split, Progress], ...] = (("val", stage(0.92, 0.96)), ("test", stage(0.96, 1)))
        for split, on_progress in reports:
            if usable[split]:
                card.metrics[split] = evaluate(dataset, label_set, model, rule_set, split, on_progress)
        write_card(folder, card)
    return card


def plan(
    task_name: str, labels: Sequence[str], init: Model | None, options: Options | None = None
) -> Blueprint:
    """A new network, or one with the shape, weights and preprocessing of `init`. `options` are the task's."""
    task, options = get_task(task_name), options or {}
    require_extra(task)
    preprocessing = task.configure(options, inherited=init is not None)
    if init is None:
        return Blueprint(task, labels, preprocessing, get_learner(task, options).network, None, options)
    init.check_task(task_name)
    parent = Parent(read_network(init.folder, init.card), init.labels)
    return Blueprint(task, labels, init.card.preprocessing, init.card.network, parent, options)


def _prepare(
    dataset: Dataset,
    records: Sequence[Record],
    label_set: LabelSet,
    usable: Mapping[Split, list[int]],
    blueprint: Blueprint,
    workdir: Path,
    on_progress: Progress,
) -> tuple[Examples, Examples]:
    """The training and validation splits, preprocessed into a cache under `workdir`."""
    if len(usable["train"]) < 2 or not usable["val"]:
        raise InputError(
            "too_few_records",
            f"{len(usable['train'])} usable recordings are in the training split and "
            f"{len(usable['val'])} in the validation split. Training needs at least 2 and 1. "
            "The import report lists what was left out.",
        )
    rows = sorted(usable["train"] + usable["val"])
    cached = prepare_inputs(
        dataset, [records[row] for row in rows], blueprint, workdir / "inputs", on_progress
    )
    inputs = dict(zip(rows, cached, strict=True))

    def examples(rows: list[int]) -> Examples:
        measurements = measurement_columns([records[row].measurements for row in rows])
        return Examples([inputs[row] for row in rows], label_set.states[rows], measurements)

    return examples(usable["train"]), examples(usable["val"])
