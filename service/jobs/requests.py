"""What POST /v1/jobs takes. Each kind refuses what it can at once, and fixes every name to a version."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy.orm import Session

from ml.evaluation.challenge import read_weights
from ml.training.methods import DEFAULT_METHOD
from ml.training.settings import TrainSettings, check_trainable, default_init
from service.audits.schemas import AuditRequest
from service.backend import Backend
from service.database import Json
from service.datasets.operations import Selection, open_label_set, select_data
from service.defaults import choose_model_for, choose_rule_set
from service.experiments.schemas import ExperimentRequest
from service.jobs.task_options import check_task_options
from service.jobs.workers import require_local_training
from service.models.comparison import CompareRequest
from service.schemas import Body, Note, Text
from service.versions.schemas import Name

NO_MODEL = "none"


class TrainRequest(Body):
    kind: Literal["train"]
    dataset: Text
    name: Name = Field(description="The model's name. If it exists, the result is its next version.")
    label_set: Text | None = Field(None, description="Required if the dataset has several.")
    method: Text = DEFAULT_METHOD
    options: dict[Text, float] = Field({}, description="The method's own settings.")
    task_options: dict[Text, Note | float] = Field({}, description="The task's, such as `backbone`.")
    rule_set: Text | None = None
    init: Text | None = Field(
        None, description="The model to start from, or `none`. For a small set, `starter`."
    )
    epochs: int | None = None
    seed: int = 0
    note: Note = ""

    def plan(self, backend: Backend, session: Session) -> Json:
        settings = TrainSettings(self.method, self.options, self.epochs, self.seed, self.task_options)
        data = select_data(session, self.dataset, self.label_set, labelled=True)
        require_local_training(backend, data.task)
        rule_set, rules = choose_rule_set(session, self.rule_set, data.task)
        label_set = open_label_set(backend, data)
        init = self.init or default_init(data.task, label_set) or NO_MODEL
        parent = None if init == NO_MODEL else choose_model_for(session, init, data.task).reference
        check_task_options(backend, data.task, self.task_options, inherited=parent is not None)
        check_trainable(settings, label_set, rules)
        return {
            "data": data.model_dump(mode="json"),
            "name": self.name,
            "note": self.note,
            "settings": asdict(settings),
            "rule_set": rule_set,
            "init": parent,
        }


class PredictRequest(Body):
    kind: Literal["predict"]
    dataset: Text
    model: Text | None = None
    rule_set: Text | None = None

    def plan(self, backend: Backend, session: Session) -> Json:
        data = select_data(session, self.dataset, None, labelled=False)
        return _inference(session, data, self.model, self.rule_set)


class EvaluateRequest(Body):
    kind: Literal["evaluate"]
    dataset: Text
    label_set: Text | None = Field(None, description="Required if the dataset has several.")
    model: Text | None = None
    rule_set: Text | None = None
    split: Literal["train", "val", "test", "all"] | None = Field(
        None, description="By default `test` if the table names one or the model learned from this data."
    )

    challenge_weights: str | None = Field(
        None, max_length=200_000, description="The text of the Challenge's `weights.csv`, to add its score."
    )

    def plan(self, backend: Backend, session: Session) -> Json:
        if self.challenge_weights is not None:
            read_weights(self.challenge_weights.encode())
        data = select_data(session, self.dataset, self.label_set, labelled=True)
        scoring = {"split": self.split, "challenge_weights": self.challenge_weights}
        return _inference(session, data, self.model, self.rule_set) | scoring


def _inference(session: Session, data: Selection, model: str | None, rule_set: str | None) -> Json:
    return {
        "data": data.model_dump(mode="json"),
        "model": choose_model_for(session, model, data.task).reference,
        "rule_set": choose_rule_set(session, rule_set, data.task)[0],
    }


JobRequest = Annotated[
    TrainRequest | PredictRequest | EvaluateRequest | CompareRequest | ExperimentRequest | AuditRequest,
    Field(discriminator="kind"),
]
