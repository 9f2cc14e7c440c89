"""Reading an audit's entries, judging its corrections, and accepting them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ml.audit.corrections import ENTRIES, accept, choose
from ml.audit.entries import Entry
from ml.datasets.labelling import Labelling
from ml.errors import InputError
from ml.listing import listing
from service.audits.index import Index, index_entries
from service.audits.schemas import Acceptance, Shown, Tally
from service.audits.tables import Verdict, VerdictRow
from service.backend import Backend
from service.database import Json
from service.datasets.operations import Selection, get_dataset, open_label_set
from service.errors import NotFound
from service.jobs.operations import get_job, kept_key


@dataclass(frozen=True)
class Audit:
    id: str
    data: Selection
    index: Index
    verdicts: dict[int, Verdict]
    """By rank."""

    def ranks(self, which: Shown) -> Sequence[int]:
        ranks = self.index.ranks
        if which == "all":
            return list(ranks.tolist())
        corrections = ranks[self.index.corrects[ranks]].tolist()
        return [rank for rank in corrections if self.verdicts.get(rank, "undecided") == which]

    def entries(self, which: Shown = "all") -> Iterator[Entry]:
        return self.index.entries(self.ranks(which))

    def tally(self) -> Tally:
        return Tally(
            **{verdict: len(self.ranks(verdict)) for verdict in ("undecided", "accepted", "rejected")}
        )


def open_audit(backend: Backend, id: str) -> Audit:
    """Without the entries of recordings that have since been deleted."""
    with backend.database.read() as session:
        job = get_job(session, id)
        key = f"{kept_key(job, 'audit')}/{ENTRIES}"
        data = Selection.model_validate(job.spec["data"])
        dataset = get_dataset(session, data.dataset)
        verdicts = dict(session.execute(select(VerdictRow.rank, VerdictRow.verdict).filter_by(job=id)).all())
    index = index_entries(backend, key, data.dataset, data.revision, (dataset.revision, dataset.recordings))
    return Audit(id, data, index, verdicts)


def require_correction(backend: Backend, id: str, rank: int) -> None:
    corrects = open_audit(backend, id).index.corrects
    if not 1 <= rank < len(corrects):
        raise NotFound("unknown_entry", f"The audit's ranks run from 1 to {len(corrects) - 1}.")
    if not corrects[rank]:
        raise InputError("no_correction", "This entry suggests no change, so there is nothing to judge.")


def judge(session: Session, id: str, rank: int, verdict: Verdict | None, author: str) -> None:
    """None takes a verdict back."""
    session.execute(delete(VerdictRow).filter_by(job=id, rank=rank))
    if verdict:
        session.add(VerdictRow(job=id, rank=rank, verdict=verdict, author=author))


def correct(backend: Backend, audit: Audit, acceptance: Acceptance) -> Labelling:
    """A rejected correction is made only if its record is named."""
    if isinstance(acceptance.records, list):
        chosen = choose(list(audit.entries()), acceptance.records, None)
    elif acceptance.records == "accepted":
        chosen = list(audit.entries("accepted"))
    else:
        top = choose(list(audit.index.entries(audit.ranks("all")[: acceptance.top])), None, None)
        chosen = [entry for entry in top if audit.verdicts.get(entry.rank) != "rejected"]
    corrected = listing(entry.record for entry in chosen)
    reading: Json = {
        "audit": audit.id,
        "corrected_from": audit.data.label_set,
        "corrected": corrected,
        "notes": [],
    }
    return Labelling(accept(open_label_set(backend, audit.data), chosen), reading)
