"""The jobs that train and evaluate a model."""

import json
import logging

from sqlalchemy.orm import Session

from ml.evaluation.challenge import read_weights
from ml.evaluation.evaluate import evaluate
from ml.training.hooks import Hooks
from ml.training.settings import TrainSettings
from service.database import Json
from service.jobs.context import Finish, JobContext
from service.jobs.inputs import Inputs
from service.jobs.task_options import check_task_options
from service.models.store import add_model, store_bundle
from service.models.tables import ModelVersion
from service.versions.operations import get_head

logger = logging.getLogger(__name__)


def run_train(context: JobContext) -> Finish:
    spec, inputs, out = context.spec, Inputs(context), context.workdir / "bundle"
    settings = TrainSettings(**spec["settings"])
    check_task_options(context.backend, inputs.data.task, settings.task_options)
    from ml.training.pipeline import train_bundle

    card = train_bundle(
        inputs.dataset(),
        inputs.label_set(),
        inputs.rule_set(),
        settings,
        out,
        context.workdir / "cache",
        inputs.model("init") if spec["init"] else None,
        resumable_hooks(context),
    )
    bundle = store_bundle(context.backend, out, context.output)

    def finish(session: Session) -> Json:
        row = add_model(session, bundle, spec["name"], context.author, spec["note"], context.id)
        return {
            "model": row.reference,
            "active": get_head(session, ModelVersion, row.name).active_version == row.version,
            "training": card.training,
            "metrics": {split: report for split, report in card.metrics.items() if split != "epochs"},
        }

    return finish


def resumable_hooks(context: JobContext) -> Hooks:
    """A checkpoint is stored with the metrics so far, since the job's row may lag it.

    They come last: SeaweedFS spends twice as long on a file that starts like text.
    """
    blobs, key = context.backend.blobs, f"{context.scratch}/checkpoint"
    unsaved: list[bytes] = []

    def on_epoch(metrics: Json) -> None:
        history = [*context.metrics, metrics]
        blobs.write(key, b"\n".join([unsaved.pop(), json.dumps(history).encode()]))
        context.metrics = history
        context.log(f"Epoch {metrics['epoch']} of {metrics['epochs']}: loss {metrics['loss']:.4f}.")

    try:
        checkpoint, _, history = blobs.read(key).rpartition(b"\n")
    except FileNotFoundError:
        history, checkpoint = b"[]", b""
    context.metrics = json.loads(history)
    if checkpoint:
        logger.info("Job %s resumes after epoch %d", context.id, len(context.metrics))
        context.log(f"Resuming after epoch {len(context.metrics)}.")
    return Hooks(context.progress, on_epoch, unsaved.append, checkpoint or None)


def run_evaluate(context: JobContext) -> Finish:
    spec, inputs = context.spec, Inputs(context)
    report = evaluate(
        inputs.dataset(),
        inputs.label_set(),
        inputs.model(),
        inputs.rule_set(),
        spec["split"],
        context.progress,
        read_weights(spec["challenge_weights"].encode()) if spec["challenge_weights"] else None,
    )
    return lambda session: {"model": spec["model"], "rule_set": spec["rule_set"], **report}
