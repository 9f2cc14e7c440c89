"""The job that compares methods, and its parts, each of which is one training."""

from typing import TYPE_CHECKING

from ml.rules.decoder import Decoder
from ml.training.experiments.grid import Experiment, Run
from ml.training.experiments.report import summarise
from service.jobs.context import Delegation, Finish, JobContext
from service.jobs.inputs import Inputs
from service.jobs.operations import finished_parts
from service.jobs.task_options import check_task_options
from service.models.tasks import resumable_hooks

if TYPE_CHECKING:
    from ml.training.blueprint import Blueprint


def run_experiment(context: JobContext) -> Finish | Delegation:
    from ml.training.experiments.plots import render
    from service.experiments.sharing import share_corpus

    experiment = Experiment(**context.spec["settings"])
    parts = finished_parts(context.backend, context.id)
    results = {Run(**part.spec["part"]).key: part.result or {} for part in parts}
    if not results:
        corpus = share_corpus(context, _blueprint(context, experiment))
        for _, fold in experiment.repeats:
            corpus.parts(fold, experiment.folds)  # refuses too few records before any part is queued
    if pending := experiment.pending(results):
        return Delegation("run", [run._asdict() for run in pending])

    rows = summarise(experiment, results)
    files = render(rows)
    for name, content in files.items():
        context.backend.blobs.write(f"{context.output}/{name}", content)
    paths = {name: f"/v1/experiments/{context.id}/{name}" for name in files}
    return lambda session: {"rows": rows, "files": paths}


def run_once(context: JobContext) -> Finish:
    from ml.training.experiments.runs import execute
    from service.experiments.sharing import fetch_corpus

    experiment, run = Experiment(**context.spec["settings"]), Run(**context.spec["part"])
    blueprint = _blueprint(context, experiment)
    rules = Decoder(Inputs(context).rule_set(), blueprint.labels)
    result = execute(experiment, run, blueprint, fetch_corpus(context), rules, resumable_hooks(context))
    return lambda session: result


def _blueprint(context: JobContext, experiment: Experiment) -> Blueprint:
    from ml.training.pipeline import plan

    inputs = Inputs(context)
    check_task_options(context.backend, inputs.data.task, experiment.task_options)
    return plan(inputs.data.task, inputs.label_set().labels, None, experiment.task_options)
