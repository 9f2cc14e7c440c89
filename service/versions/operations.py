"""Adding, finding and activating versions. `table` is the table of models or of rule sets."""

import re

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from service.database import lock
from service.errors import NotFound
from service.recent import outwait_readers
from service.trail.operations import record
from service.versions.schemas import NAME
from service.versions.tables import Activation, Head, Versioned

REFERENCE = re.compile(rf"({NAME})(?:@([0-9]{{1,9}}))?")


def find_head(session: Session, table: type[Versioned], name: str, lock: bool = False) -> Head | None:
    if not re.fullmatch(NAME, name):
        return None
    return session.get(Head, (table.kind, name), with_for_update=lock or None)


def get_head(session: Session, table: type[Versioned], name: str, lock: bool = False) -> Head:
    head = find_head(session, table, name, lock)
    if head is None:
        if (match := REFERENCE.fullmatch(name)) and match[2]:
            raise NotFound(f"unknown_{table.kind}", f"This path takes a bare name: {match[1]}, not {name}.")
        known = ", ".join(head.name for head in session.scalars(heads(table).limit(20)))
        noun = table.kind.replace("_", " ")
        raise NotFound(f"unknown_{table.kind}", f"There is no {noun} {name[:80]!r}. Choose from: {known}.")
    return head


def resolve[V: Versioned](session: Session, table: type[V], reference: str) -> V:
    """The version that `name@3` names. A bare name means the active one."""
    match = REFERENCE.fullmatch(reference)
    head = get_head(session, table, match[1] if match else reference)
    version = int(match[2]) if match and match[2] else head.active_version
    row = session.get(table, (head.name, version))
    if row is None:
        raise NotFound(
            f"unknown_{table.kind}",
            f"{head.name} has no version {version}. Its latest is {head.latest_version}.",
        )
    return row


def add_version[V: Versioned](session: Session, row: V) -> V:
    """Number `row` and store it. The first version of a name is active at once; later ones wait."""
    head = find_head(session, type(row), row.name, lock=True)
    if head is None:
        # Only a new name is locked itself, or this would deadlock with a caller that holds the head.
        lock(session, f"{row.kind} {row.name}")
        head = find_head(session, type(row), row.name, lock=True)
    if head:
        row.version = head.latest_version = head.latest_version + 1
    else:
        row.version = 1
        session.add(Head(kind=row.kind, name=row.name, active_version=1, latest_version=1))
        session.flush()
        session.add(Activation(kind=row.kind, name=row.name, version=1, author=row.author))
    session.add(row)
    session.flush()
    record(session, row.author, f"{row.kind}.added", row.reference, active=head is None, note=row.note)
    return row


def activate[V: Versioned](
    session: Session, table: type[V], name: str, version: int, author: str, note: str = ""
) -> V:
    """Promote, or roll back."""
    head = get_head(session, table, name, lock=True)
    row = resolve(session, table, f"{name}@{version}")
    previous, head.active_version = head.active_version, version
    if previous != version:
        change = {"version": version, "previous_version": previous, "author": author, "note": note}
        session.add(Activation(kind=table.kind, name=name, **change))
        was = f"{name}@{previous}"
        record(session, author, f"{table.kind}.activated", row.reference, previous=was, note=note)
    outwait_readers(session)
    return row


def heads(table: type[Versioned]) -> Select[Head]:
    return select(Head).where(Head.kind == table.kind).order_by(Head.name)


def versions[V: Versioned](session: Session, table: type[V], name: str) -> Select[V]:
    """Newest first."""
    return (
        select(table).where(table.name == get_head(session, table, name).name).order_by(table.version.desc())
    )


def history(session: Session, table: type[Versioned], name: str) -> Select[Activation]:
    """Every activation, newest first."""
    head = get_head(session, table, name)
    return select(Activation).filter_by(kind=head.kind, name=head.name).order_by(Activation.id.desc())
