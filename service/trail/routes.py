from service.routing import TheBackend, allow, api_router
from service.schemas import Page, Paging, Text
from service.trail.operations import events
from service.trail.schemas import EventView

router = api_router("/audit-trail", "audit trail")


@router.get("", openapi_extra=allow("admin"))
def list_events(
    backend: TheBackend,
    paging: Paging,
    action: Text | None = None,
    subject: Text | None = None,
    author: Text | None = None,
) -> Page[EventView]:
    """Who changed keys, models, rule sets or defaults, or deleted data. Newest first."""
    with backend.database.read() as session:
        return paging.page(session, events(action, subject, author), EventView.model_validate)
