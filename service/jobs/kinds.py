"""The kinds of job. A handler is imported only by the worker that runs it."""

from pkgutil import resolve_name
from typing import cast

from service.jobs.context import Handler

KINDS = {
    "import": "service.datasets.tasks:run_import",
    "train": "service.models.tasks:run_train",
    "evaluate": "service.models.tasks:run_evaluate",
    "compare": "service.models.comparison:run_compare",
    "predict": "service.diagnoses.tasks:run_predict",
    "slice": "service.diagnoses.tasks:run_slice",
    "experiment": "service.experiments.tasks:run_experiment",
    "run": "service.experiments.tasks:run_once",
    "audit": "service.audits.tasks:run_audit",
    "fold": "service.audits.tasks:run_fold",
}
TRAINING_KINDS = ("train", "experiment", "audit")


def get_handler(kind: str) -> Handler:
    return cast(Handler, resolve_name(KINDS[kind]))
