from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from service.database import Base


class ConsoleSession(Base):
    __tablename__ = "console_sessions"

    id: Mapped[str] = mapped_column(primary_key=True)
    """Derived from the cookie, which is not stored."""
    masked_digest: Mapped[str]
    """The key's digest, which only the cookie unmasks, since a weak ECGDX_ADMIN_KEY could be guessed."""
    expires_at: Mapped[datetime] = mapped_column(index=True)
