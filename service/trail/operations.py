"""The audit trail. An event is written in the transaction of its change, so there are both or neither."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from service.logs import log_fields
from service.trail.tables import Event


def record(session: Session, author: str, action: str, subject: str, **details: object) -> None:
    """Within a request, the event also gets the ids of the request and of its key."""
    ids = {name: log_fields().get(name) for name in ("key", "request")}
    session.add(Event(author=author, action=action, subject=subject, details=details, **ids))


def events(action: str | None, subject: str | None, author: str | None) -> Select[Event]:
    """Newest first. The action `model` takes in `model.added`, and the subject `mine` takes in `mine@2`."""
    query = select(Event).order_by(Event.id.desc())
    for column, value, separator in ((Event.action, action, "."), (Event.subject, subject, "@")):
        if value:
            query = query.where((column == value) | column.startswith(value + separator, autoescape=True))
    return query.filter_by(author=author) if author else query
