from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from service.database import Base, now

Verdict = Literal["accepted", "rejected"]


class VerdictRow(Base):
    """What someone made of one correction. It goes by rank, so that no name outlives a deleted recording."""

    __tablename__ = "verdicts"

    job: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    verdict: Mapped[Verdict] = mapped_column(String)
    author: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
