"""The job that shows a candidate model beside the current one."""

from typing import Literal

from pydantic import Field
from sqlalchemy.orm import Session

from ml.errors import InputError
from ml.listing import shorten
from service.backend import Backend
from service.database import Json
from service.datasets.operations import current_label_sets, select_data
from service.defaults import choose_model_for, choose_rule_set
from service.jobs.context import Finish, JobContext
from service.jobs.inputs import Inputs
from service.schemas import Body, Text

LISTED = 200


class CompareRequest(Body):
    kind: Literal["compare"]
    dataset: Text
    model: Text = Field(description="The candidate, such as `mine@2`.")
    baseline: Text | None = Field(
        None,
        description="By default the name's active version or, if that is the candidate, the default model.",
    )
    label_set: Text | None = Field(None, description="Required if the dataset has several.")
    rule_set: Text | None = None
    split: Literal["train", "val", "test", "all"] | None = Field(
        None, description="By default `test` if the table names one, less what either model was trained on."
    )

    def plan(self, backend: Backend, session: Session) -> Json:
        labelled = session.scalar(current_label_sets(self.dataset).limit(1)) is not None
        data = select_data(session, self.dataset, self.label_set, labelled or self.split not in (None, "all"))
        model = choose_model_for(session, self.model, data.task)
        baseline = choose_model_for(session, self.baseline or model.name, data.task)
        if baseline is model and not self.baseline:
            baseline = choose_model_for(session, None, data.task)
        if baseline is model:
            raise InputError(
                "same_model", f"{model.reference} would be compared with itself. Set `baseline`."
            )
        return {
            "data": data.model_dump(mode="json"),
            "model": model.reference,
            "baseline": baseline.reference,
            "rule_set": choose_rule_set(session, self.rule_set, data.task)[0],
            "split": self.split,
        }


def run_compare(context: JobContext) -> Finish:
    from ml.evaluation.comparison import compare_models

    spec, inputs = context.spec, Inputs(context)
    report = compare_models(
        inputs.dataset(),
        inputs.label_set() if inputs.data.label_set else None,
        inputs.model(),
        inputs.model("baseline"),
        inputs.rule_set(),
        spec["split"],
        context.progress,
    )
    return lambda session: (
        {name: spec[name] for name in ("model", "baseline", "rule_set")} | shorten(report, LISTED)
    )
