from fastapi import Response
from pydantic import Field

from ml.audit.corrections import entries_csv
from service.audits.operations import correct, judge, open_audit, require_correction
from service.audits.schemas import Acceptance, EntryPage, EntryView, Judgement, Shown
from service.datasets.label_sets import add_label_set
from service.datasets.schemas import LabelSetView
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Paging

router = api_router("/audits", "audits")


class CorrectedView(LabelSetView):
    corrected: int = Field(description="How many records differ from the label set that was audited.")


@router.get("/{id}/entries", openapi_extra=allow("train"))
def list_entries(id: str, backend: TheBackend, paging: Paging, show: Shown = "all") -> EntryPage:
    """An `audit` job's records, from the likeliest to be wrong, or only its corrections with one verdict."""
    audit = open_audit(backend, id)
    ranks = audit.ranks(show)
    items = [
        EntryView(**vars(entry), verdict=audit.verdicts.get(entry.rank))
        for entry in audit.index.entries(ranks[paging.offset : paging.offset + paging.limit])
    ]
    return EntryPage(items=items, total=len(ranks), corrections=audit.tally(), **vars(paging))


@router.put("/{id}/verdicts/{rank}", status_code=204, openapi_extra=allow("train"))
def judge_correction(id: str, rank: int, body: Judgement, backend: TheBackend, author: Author) -> None:
    """Mark one entry's correction as accepted or rejected. No label changes until a label set is made."""
    require_correction(backend, id, rank)
    with backend.database.write() as session:
        judge(session, id, rank, body.verdict, author)


@router.get("/{id}/export", response_class=Response, openapi_extra=allow("train"))
def export_entries(id: str, backend: TheBackend) -> Response:
    audit = open_audit(backend, id)
    headers = {"Content-Disposition": f'attachment; filename="audit-{audit.id}.csv"'}
    return Response("".join(entries_csv(audit.entries())), 200, headers, "text/csv")


@router.post("/{id}/accept", status_code=201, openapi_extra=allow("train", body_mib=64))
def accept_corrections(id: str, body: Acceptance, backend: TheBackend, author: Author) -> CorrectedView:
    """Make a new label set. The audited one stays as it is."""
    audit = open_audit(backend, id)
    labelling = correct(backend, audit, body)
    with backend.database.write() as session:
        view = LabelSetView.model_validate(
            add_label_set(session, audit.data.dataset, body.name, labelling, author)
        )
    return CorrectedView(**dict(view), corrected=labelling.reading["corrected"]["count"])
