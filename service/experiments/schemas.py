from dataclasses import asdict
from typing import Literal

from pydantic import Field
from sqlalchemy.orm import Session

from ml.labels.label_set import LabelSet
from ml.rules.formula import RuleSet
from ml.training.experiments.grid import Experiment
from service.backend import Backend
from service.database import Json
from service.datasets.operations import open_label_set, select_data
from service.defaults import choose_rule_set
from service.jobs.task_options import check_task_options
from service.jobs.workers import require_local_training
from service.schemas import Body, Note, Text


class StudyRequest(Body):
    """What experiments and audits share: they train many networks on one label set, and keep none."""

    dataset: Text
    label_set: Text | None = Field(None, description="Required if the dataset has several.")
    rule_set: Text | None = None
    epochs: int | None = None
    task_options: dict[Text, Note | float] = Field({}, description="The task's own settings.")

    def resolve(self, backend: Backend, session: Session) -> tuple[Json, LabelSet, RuleSet]:
        data = select_data(session, self.dataset, self.label_set, labelled=True)
        require_local_training(backend, data.task)
        check_task_options(backend, data.task, self.task_options)
        name, rule_set = choose_rule_set(session, self.rule_set, data.task)
        return (
            {"data": data.model_dump(mode="json"), "rule_set": name},
            open_label_set(backend, data),
            rule_set,
        )


class ExperimentRequest(StudyRequest):
    kind: Literal["experiment"]
    methods: list[Text] = Field(description="Such as `bce`, `bce:epochs=30` or `dost:zeta=0.03/0.1/0.3`.")
    noise: list[Text] = Field(["clean"], description="Such as `clean`, `natural` or `symmetric:0.4`.")
    seeds: list[int] = Field([0], description="Each draws the noise and trains anew.")
    folds: int | None = Field(None, description="Test on each of this many folds, and not on the test split.")
    yielding_label: Text | None = Field(None, description="It counts as wrong wherever it clashes.")

    def plan(self, backend: Backend, session: Session) -> Json:
        experiment = Experiment(**self.model_dump(exclude={"kind", "dataset", "label_set", "rule_set"}))
        spec, label_set, rule_set = self.resolve(backend, session)
        experiment.check(label_set, rule_set)
        return spec | {"settings": asdict(experiment), "parts": experiment.size}
