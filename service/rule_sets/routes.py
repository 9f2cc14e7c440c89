from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Header, Response
from sqlalchemy.orm import Session

from ml.rules.diff import Diff
from ml.rules.document import to_document
from ml.rules.language import parse
from ml.rules.suggestions import Suggestions
from service.routing import Author, TheBackend, allow, answers_in, api_router
from service.rule_sets import operations, previews
from service.rule_sets.schemas import (
    CheckView,
    DiffRequest,
    Draft,
    NewRuleSet,
    PreviewRequest,
    PreviewView,
    RuleSetView,
    SavedView,
    SuggestionRequest,
)
from service.rule_sets.tables import RuleSetVersion
from service.schemas import Page, Paging
from service.versions import operations as versions
from service.versions.schemas import ActivationView, HeadView, Promotion, VersionView

router = api_router("/rule-sets", "rule sets")

EDITORS = allow("rules", body_mib=4)
IfMatch = Annotated[str | None, Header(description="The ETag you last read. If it is out of date: 412.")]


@router.get("", openapi_extra=allow())
def list_rule_sets(backend: TheBackend, paging: Paging) -> Page[HeadView]:
    with backend.database.read() as session:
        return paging.page(session, versions.heads(RuleSetVersion), HeadView.model_validate)


@router.post("", status_code=201, openapi_extra=EDITORS)
def save_rule_set(
    body: NewRuleSet, backend: TheBackend, author: Author, response: Response, if_match: IfMatch = None
) -> SavedView:
    """A new version. The first of a name is active at once, and later ones wait."""
    rule_set = operations.check_draft(backend, body)
    remarks = operations.remarks_on(backend, rule_set)
    with backend.database.write() as session:
        operations.require_unchanged(session, body.name, if_match)
        row = RuleSetVersion(name=body.name, text=rule_set.text, author=author, note=body.note)
        view = _tagged(session, versions.add_version(session, row), response)
    return SavedView(**dict(view), remarks=remarks)


@router.post("/check", openapi_extra=EDITORS)
def check_rule_set(body: Draft, backend: TheBackend) -> CheckView:
    """The checks that saving makes, without saving."""
    rule_set = operations.check_draft(backend, body)
    remarks = operations.remarks_on(backend, rule_set)
    return CheckView(rules=len(rule_set.rules), labels=list(rule_set.labels), remarks=remarks)


@router.post("/preview", openapi_extra=EDITORS)
def preview_rule_set(body: PreviewRequest, backend: TheBackend) -> PreviewView:
    """How the rules would change a model's validation findings, and which records they contradict."""
    return previews.preview(backend, body)


@router.post("/diff", openapi_extra=EDITORS)
def diff_rule_sets(body: DiffRequest, backend: TheBackend) -> Diff:
    """What differs from the baseline: the text, and what is newly allowed or forbidden."""
    return previews.compare(backend, body)


@router.post("/suggest", openapi_extra=EDITORS)
def suggest_rules(body: SuggestionRequest, backend: TheBackend) -> Suggestions:
    """A draft of the rules that a label set never breaks. Nothing is saved."""
    return previews.suggest(backend, body)


@router.get("/{reference}", openapi_extra=allow())
def get_rule_set(reference: str, backend: TheBackend, response: Response) -> RuleSetView:
    """A version with its text: `mine@2`, or `mine` for the active one."""
    with backend.database.read() as session:
        return _tagged(session, versions.resolve(session, RuleSetVersion, reference), response)


@router.get(
    "/{reference}/export",
    response_class=Response,
    responses=answers_in("text/plain", "application/json"),
    openapi_extra=allow(),
)
def export_rule_set(
    reference: str, backend: TheBackend, format: Literal["text", "json"] = "text"
) -> Response:
    """A file that `--rules` takes. The JSON is also a body for `POST /v1/rule-sets`."""
    with backend.database.read() as session:
        row = versions.resolve(session, RuleSetVersion, reference)
        tag = operations.entity_tag(session, row.name)
    content, suffix, media_type = row.text, "rules", "text/plain"
    if format == "json":
        content = to_document(parse(row.text), row.name).model_dump_json(indent=1)
        suffix, media_type = "json", "application/json"
    disposition = f'attachment; filename="{quote(row.name)}-{row.version}.{suffix}"'
    return Response(content, 200, {"Content-Disposition": disposition, "ETag": tag}, media_type)


@router.get("/{name}/versions", openapi_extra=allow())
def list_rule_set_versions(name: str, backend: TheBackend, paging: Paging) -> Page[VersionView]:
    """Newest first."""
    with backend.database.read() as session:
        return paging.page(
            session, versions.versions(session, RuleSetVersion, name), VersionView.model_validate
        )


@router.get("/{name}/history", openapi_extra=allow())
def list_rule_set_activations(name: str, backend: TheBackend, paging: Paging) -> Page[ActivationView]:
    """Who made which version active, and when. Newest first."""
    with backend.database.read() as session:
        query = versions.history(session, RuleSetVersion, name)
        return paging.page(session, query, ActivationView.model_validate)


@router.put("/{name}/active", openapi_extra=allow("rules"))
def activate_rule_set(
    name: str,
    body: Promotion,
    backend: TheBackend,
    author: Author,
    response: Response,
    if_match: IfMatch = None,
) -> RuleSetView:
    """Activate a version, or roll back to one. It applies from the next diagnosis."""
    with backend.database.write() as session:
        operations.require_unchanged(session, name, if_match)
        row = versions.activate(session, RuleSetVersion, name, body.version, author, body.note)
        return _tagged(session, row, response)


def _tagged(session: Session, row: RuleSetVersion, response: Response) -> RuleSetView:
    response.headers["ETag"] = operations.entity_tag(session, row.name)
    return operations.describe(session, row)
