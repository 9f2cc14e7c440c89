"""Experiments with no server. Each run's figures are a file, and a run that has one is not repeated."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ml.datasets.dataset import Dataset
from ml.datasets.provenance import hashes
from ml.datasets.splits import group_numbers
from ml.errors import InputError
from ml.labels.label_set import LabelSet
from ml.rules.decoder import Decoder
from ml.rules.formula import RuleSet
from ml.training.blueprint import Blueprint
from ml.training.experiments.corpus import read_corpus, write_corpus
from ml.training.experiments.grid import Experiment, Run
from ml.training.experiments.plots import render
from ml.training.experiments.processes import in_processes
from ml.training.experiments.report import summarise
from ml.training.experiments.runs import execute
from ml.training.hooks import Hooks
from ml.training.methods import METHODS
from ml.training.pipeline import plan


class Laboratory:
    """Experiments on one label set. They share their runs, and one preprocessing into `workdir`."""

    def __init__(
        self,
        dataset: Dataset,
        label_set: LabelSet,
        rule_set: RuleSet,
        runs: Path,
        workdir: Path,
        processes: int | None = None,
        on_run: Callable[[Mapping[str, Any]], None] = lambda result: None,
    ) -> None:
        self._dataset, self._label_set, self._rule_set = dataset, label_set, rule_set
        self._runs, self._workdir, self._processes, self._on_run = runs, workdir, processes, on_run
        patients = group_numbers(dataset, label_set).tolist()
        self._data = _digest(version("ecgdx"), hashes(dataset, label_set, rule_set), patients)
        self._prepared: set[Path] = set()

    def run(self, experiment: Experiment, out: Path) -> list[dict[str, Any]]:
        """Write the tables and plots into `out`, and return their rows."""
        experiment.check(self._label_set, self._rule_set)
        for folder in (out, self._runs):
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(
                    "bad_folder", f"The folder {folder} cannot be made: {error.strerror}."
                ) from None
        blueprint = plan(self._dataset.task, self._label_set.labels, None, experiment.task_options)
        inputs = _digest(self._data, blueprint.preprocessing, blueprint.network, experiment.task_options)

        def path(run: Run) -> Path:
            defaults = METHODS[run.method].options
            digest = _digest(inputs, experiment.folds, experiment.yielding_label, run.key, defaults)
            return self._runs / f"{run.method}_{run.noise.replace(':', '-')}_seed{run.seed}_{digest}.json"

        results: dict[str, Any] = {}
        while pending := experiment.pending(results):
            if saved := [run for run in pending if path(run).exists()]:
                results |= {run.key: json.loads(path(run).read_bytes()) for run in saved}
                continue
            corpus = self._workdir / f"corpus-{inputs}"
            if corpus not in self._prepared:
                write_corpus(self._dataset, self._label_set, blueprint, corpus, lambda fraction: None)
                self._prepared.add(corpus)
            work = partial(_execute, experiment, blueprint, corpus, self._rule_set)
            for result in in_processes(work, pending, self._processes):
                draft = self._runs / f".{path(run := Run(**result['run'])).name}"
                draft.write_text(json.dumps(result, indent=1) + "\n")
                draft.replace(path(run))
                self._on_run(result)

        rows = summarise(experiment, results)
        for name, content in render(rows).items():
            (out / name).write_bytes(content)
        return rows


def _execute(
    experiment: Experiment, blueprint: Blueprint, corpus: Path, rule_set: RuleSet, run: Run
) -> dict[str, Any]:
    rules = Decoder(rule_set, blueprint.labels)
    return execute(experiment, run, blueprint, read_corpus(corpus), rules, Hooks())


def _digest(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True, default=dict).encode()).hexdigest()[:12]
