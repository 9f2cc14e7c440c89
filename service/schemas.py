"""What all requests and answers share, paging included."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

MAX_INT = 2**31 - 1

Text = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
"""One short line."""
Note = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class Body(BaseModel):
    """A request. A misspelt field is refused, since ignoring it would silently give a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_left_out(cls, fields: object) -> object:
        """Many clients write every field that they have no value for as null."""
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value is not None}
        return fields


class View(BaseModel):
    """An answer, which `model_validate` can make from a row."""

    model_config = ConfigDict(from_attributes=True)


class Page[T](BaseModel):
    items: list[T]
    total: int
    limit: int
    offset: int


@dataclass
class Window:
    limit: Annotated[int, Query(ge=1, le=1000)] = 100
    offset: Annotated[int, Query(ge=0, le=MAX_INT)] = 0

    def page[T](self, session: Session, query: Select[Any], view: Callable[[Any], T]) -> Page[T]:
        """This window on an ordered query of one table."""
        total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
        rows = session.scalars(query.limit(self.limit).offset(self.offset)).all()
        return Page(items=[view(row) for row in rows], total=total, limit=self.limit, offset=self.offset)


Paging = Annotated[Window, Depends()]
