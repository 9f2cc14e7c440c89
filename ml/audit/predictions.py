"""Out-of-fold predictions: each record is scored by a network that saw no record of its patient."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ml.arrays import Floats, States
from ml.audit.settings import AuditSettings
from ml.datasets.dataset import Dataset
from ml.datasets.provenance import fingerprints
from ml.inference.bundle import read_seen
from ml.inference.model import Model, open_model
from ml.labels.label_set import LabelSet
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.training.blueprint import Blueprint
from ml.training.experiments.corpus import Corpus, read_corpus
from ml.training.experiments.processes import in_processes
from ml.training.hooks import Hooks
from ml.training.loop import train
from ml.training.pipeline import plan
from ml.training.settings import default_init


def plan_audit(dataset: Dataset, label_set: LabelSet, settings: AuditSettings) -> Blueprint:
    """A small dataset starts from the task's starter, unless that has seen any of its records."""
    init: Model | None = None
    if not settings.task_options and (name := default_init(dataset.task, label_set)):
        init = open_model(name)
        if np.isin(fingerprints(dataset.named(label_set.records)), read_seen(init.folder)).any():
            init = None
    return plan(dataset.task, label_set.labels, init, settings.task_options)


def predict_fold(
    blueprint: Blueprint, corpus: Corpus, states: States, settings: AuditSettings, fold: int, hooks: Hooks
) -> Floats:
    """`[records of the fold, labels]` logits of the labels as given, noise and all."""
    training, validation, held_out = (
        corpus.subset(part, states) for part in corpus.parts(fold, settings.folds)
    )
    rules = Decoder(parse(""), blueprint.labels)
    trained = train(blueprint, training, validation, rules, settings.training, hooks)
    return blueprint.logits(trained.network, held_out.inputs)


def join_folds(corpus: Corpus, folds: Sequence[Floats]) -> Floats:
    """`[records, labels]`, in the corpus's order."""
    logits = np.empty(corpus.examples.states.shape, np.float32)
    for fold, own in enumerate(folds):
        logits[corpus.parts(fold, len(folds))[2]] = own
    return logits


def predict_locally(
    blueprint: Blueprint, folder: Path, states: States, settings: AuditSettings, processes: int | None
) -> Floats:
    """For the corpus in `folder`, with the folds side by side."""
    work = partial(_numbered_fold, blueprint, folder, states, settings)
    folds = dict(in_processes(work, range(settings.folds), processes))
    return join_folds(read_corpus(folder), [folds[fold] for fold in range(settings.folds)])


def _numbered_fold(
    blueprint: Blueprint, folder: Path, states: States, settings: AuditSettings, fold: int
) -> tuple[int, Floats]:
    return fold, predict_fold(blueprint, read_corpus(folder), states, settings, fold, Hooks())
