"""Immutable versions, written `name@3`, as models and rule sets both have them."""

from datetime import datetime
from typing import ClassVar

from sqlalchemy import ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.database import Base, now


class Versioned(Base):
    __abstract__ = True

    kind: ClassVar[str]
    """`model` or `rule_set`."""

    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    author: Mapped[str]
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class Head(Base):
    """One name. Whoever changes its versions locks this row first."""

    __tablename__ = "heads"

    kind: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    active_version: Mapped[int]
    latest_version: Mapped[int]


class Activation(Base):
    __tablename__ = "activations"
    __table_args__ = (ForeignKeyConstraint(["kind", "name"], ["heads.kind", "heads.name"]),)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    name: Mapped[str]
    version: Mapped[int]
    previous_version: Mapped[int | None]
    author: Mapped[str]
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
