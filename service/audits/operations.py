"""Reading an audit's entries, judging its corrections, and accepting them."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ml.audit.corrections import ENTRIES, accept, choose, load_entries
from ml.audit.entries import Entry
from ml.datasets.labelling import Labelling
from ml.errors import InputError
from ml.listing import listing
from service.audits.schemas import Acceptance, Shown, Tally
from service.audits.tables import Verdict, VerdictRow
from service.backend import Backend
from service.database import Json
from service.datasets.operations import Selection, open_label_set
from service.datasets.tables import RecordRow
from service.errors import NotFound
from service.jobs.operations import get_job, kept_key


class Audit(NamedTuple):
    id: str
    data: Selection
    entries: list[Entry]
    verdicts: dict[int, Verdict]
    """By rank."""

    def shown(self, which: Shown) -> list[Entry]:
        if which == "all":
            return self.entries
        corrections = (entry for entry in self.entries if entry.corrects)
        return [entry for entry in corrections if self.verdicts.get(entry.rank, "undecided") == which]

    def tally(self) -> Tally:
        counts = Counter(self.verdicts.get(entry.rank) for entry in self.entries if entry.corrects)
        return Tally(undecided=counts[None], accepted=counts["accepted"], rejected=counts["rejected"])


def open_audit(backend: Backend, id: str) -> Audit:
    """Without the entries of recordings that have since been deleted."""
    with backend.database.read() as session:
        content = _read_entries(backend, session, id)
        data = Selection.model_validate(get_job(session, id).spec["data"])
        records = select(RecordRow.name).filter_by(dataset=data.dataset)
        names = set(session.connection().scalars(records.where(RecordRow.revision <= data.revision)).all())
        verdicts = dict(session.execute(select(VerdictRow.rank, VerdictRow.verdict).filter_by(job=id)).all())
    return Audit(id, data, [entry for entry in load_entries(content) if entry.record in names], verdicts)


def _read_entries(backend: Backend, session: Session, id: str) -> bytes:
    return backend.blobs.read(f"{kept_key(get_job(session, id), 'audit')}/{ENTRIES}")


def require_correction(backend: Backend, id: str, rank: int) -> None:
    with backend.database.read() as session:
        lines = _read_entries(backend, session, id).splitlines()
    if not 1 <= rank <= len(lines):
        raise NotFound("unknown_entry", f"The audit's ranks run from 1 to {len(lines)}.")
    if not load_entries(lines[rank - 1])[0].corrects:
        raise InputError("no_correction", "This entry suggests no change, so there is nothing to judge.")


def judge(session: Session, id: str, rank: int, verdict: Verdict | None, author: str) -> None:
    """None takes a verdict back."""
    session.execute(delete(VerdictRow).filter_by(job=id, rank=rank))
    if verdict:
        session.add(VerdictRow(job=id, rank=rank, verdict=verdict, author=author))


def correct(backend: Backend, audit: Audit, acceptance: Acceptance) -> Labelling:
    """A rejected correction is made only if its record is named."""
    if isinstance(acceptance.records, list):
        chosen = choose(audit.entries, acceptance.records, None)
    elif acceptance.records == "accepted":
        chosen = audit.shown("accepted")
    else:
        top = choose(audit.entries, None, acceptance.top)
        chosen = [entry for entry in top if audit.verdicts.get(entry.rank) != "rejected"]
    corrected = listing(entry.record for entry in chosen)
    reading: Json = {
        "audit": audit.id,
        "corrected_from": audit.data.label_set,
        "corrected": corrected,
        "notes": [],
    }
    return Labelling(accept(open_label_set(backend, audit.data), chosen), reading)
