from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from service.database import Base, Json, now


class Event(Base):
    """One entry of the audit trail. Nothing changes or deletes one."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    author: Mapped[str]
    key: Mapped[str | None]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[Json]
    request: Mapped[str | None]
