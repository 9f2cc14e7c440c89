from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from ml.audit.settings import DEFAULT_FOLDS, AuditSettings
from ml.training.settings import check_trainable
from service.audits.tables import Verdict
from service.backend import Backend
from service.database import Json
from service.datasets.schemas import LabelSetName
from service.experiments.schemas import StudyRequest
from service.schemas import Body, Page, View

Shown = Literal["all", "undecided", "accepted", "rejected"]


class AuditRequest(StudyRequest):
    kind: Literal["audit"]
    folds: int = DEFAULT_FOLDS
    seed: int = 0

    def plan(self, backend: Backend, session: Session) -> Json:
        settings = AuditSettings(self.folds, self.epochs, self.seed, self.task_options)
        spec, label_set, rule_set = self.resolve(backend, session)
        check_trainable(settings.training, label_set, rule_set)
        return spec | {"settings": asdict(settings), "parts": settings.folds}


class EntryView(View):
    rank: int
    record: str
    score: float = Field(description="From 0 to 1, and higher if the labels are likelier to be wrong.")
    given: list[str]
    suspect: list[str] = Field(description="Given labels that may be wrong, and others that may be missing.")
    suggested: list[str] = Field(description="The whole corrected set. It obeys the rules.")
    rules: list[str] = Field(description="Those that the given labels break.")
    reason: str
    verdict: Verdict | None


class Tally(View):
    """How many of an audit's corrections have each verdict."""

    undecided: int
    accepted: int
    rejected: int


class EntryPage(Page[EntryView]):
    corrections: Tally


class Judgement(Body):
    verdict: Verdict | None = Field(None, description="Null takes a verdict back.")


class Acceptance(Body):
    name: LabelSetName = Field(description="The new label set's.")
    records: list[str] | Literal["all", "accepted"] | None = Field(
        None, description="Whose corrections to accept. `all` and `top` pass over the rejected ones."
    )
    top: Annotated[int, Field(ge=1)] | None = Field(
        None, description="Or those of the first so many entries."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.records is None) == (self.top is None):
            raise ValueError('give either `records`, as a list, "all" or "accepted", or `top`')
        return self
