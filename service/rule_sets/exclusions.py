"""A draft as a grid of excluded pairs."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ml.rules.exclusions import Exclusion, Pair, allow, exclude, find_exclusions
from service import routing
from service.rule_sets.schemas import Draft
from service.schemas import Text, View

router = routing.api_router("/rule-sets", "rule sets")


def _different(pair: Pair) -> Pair:
    if pair[0] == pair[1]:
        raise ValueError("give two different labels")
    return pair


TwoLabels = Annotated[tuple[Text, Text], AfterValidator(_different)]


class ExclusionRequest(Draft):
    allow: TwoLabels | None = Field(
        None, description="Two labels to take out of the rules that exclude them."
    )
    exclude: TwoLabels | None = Field(None, description="Two labels to add an exclusion for.")


class ExclusionsView(View):
    text: str = Field(description="The draft, after any edit.")
    exclusions: list[Exclusion]


@router.post("/exclusions", openapi_extra=routing.allow("rules", body_mib=4))
def list_exclusions(body: ExclusionRequest) -> ExclusionsView:
    """The pairs of labels that a draft never allows together, after an optional edit. Nothing is saved."""
    rule_set = body.parse()
    if body.allow:
        rule_set = allow(rule_set, body.allow)
    if body.exclude:
        rule_set = exclude(rule_set, body.exclude)
    return ExclusionsView(text=rule_set.text, exclusions=find_exclusions(rule_set))
