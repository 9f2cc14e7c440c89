"""The job that audits a label set, and its parts, each of which predicts one fold."""

import io
from typing import TYPE_CHECKING

import numpy as np

from ml.audit.corrections import ENTRIES, dump_entries
from ml.audit.entries import rank_records, summarise
from ml.audit.settings import AuditSettings
from service.jobs.context import Delegation, Finish, JobContext
from service.jobs.files import scratch_key
from service.jobs.inputs import Inputs
from service.jobs.operations import finished_parts
from service.jobs.task_options import check_task_options
from service.models.tasks import resumable_hooks

if TYPE_CHECKING:
    from ml.training.blueprint import Blueprint


def run_audit(context: JobContext) -> Finish | Delegation:
    from ml.audit.predictions import join_folds
    from service.experiments.sharing import fetch_corpus, share_corpus

    settings, inputs, blobs = (
        AuditSettings(**context.spec["settings"]),
        Inputs(context),
        context.backend.blobs,
    )
    if not finished_parts(context.backend, context.id):
        share_corpus(context, _blueprint(context, settings))
        return Delegation("fold", range(settings.folds))

    corpus, label_set = fetch_corpus(context), inputs.label_set()
    folds = [np.load(io.BytesIO(blobs.read(_logits_key(context.id, fold)))) for fold in range(settings.folds)]
    logits, measurements = join_folds(corpus, folds), corpus.examples.measurements
    entries = rank_records(label_set, corpus.rows, logits, inputs.rule_set(), measurements)
    blobs.write(f"{context.output}/{ENTRIES}", dump_entries(entries))
    return lambda session: {**summarise(entries, label_set), "entries": f"/v1/audits/{context.id}/entries"}


def run_fold(context: JobContext) -> Finish:
    from ml.audit.predictions import predict_fold
    from service.experiments.sharing import fetch_corpus

    settings, fold = AuditSettings(**context.spec["settings"]), context.spec["part"]
    blueprint, corpus, buffer = _blueprint(context, settings), fetch_corpus(context), io.BytesIO()
    logits = predict_fold(blueprint, corpus, corpus.examples.states, settings, fold, resumable_hooks(context))
    np.save(buffer, logits)
    context.backend.blobs.write(_logits_key(context.spec["parent"], fold), buffer.getvalue())
    return lambda session: {"fold": fold, "records": len(logits)}


def _logits_key(audit: str, fold: int) -> str:
    return f"{scratch_key(audit)}/fold-{fold}.npy"


def _blueprint(context: JobContext, settings: AuditSettings) -> Blueprint:
    from ml.audit.predictions import plan_audit

    inputs = Inputs(context)
    check_task_options(context.backend, inputs.data.task, settings.task_options)
    return plan_audit(inputs.dataset(), inputs.label_set(), settings)
