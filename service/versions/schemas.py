import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from service.schemas import Body, Note, View

NAME = r"\w[\w.-]{0,63}"


def _check_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise PydanticCustomError("name", "use up to 64 letters, digits, dots, dashes and underscores")
    if name.lower() == "none":
        raise PydanticCustomError("name", "`none` is reserved; choose another name")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class Promotion(Body):
    version: int = Field(ge=1, lt=10**9)
    note: Note = Field("", description="Why. It is kept in the history and the audit trail.")


class HeadView(View):
    name: str
    active_version: int
    latest_version: int


class VersionView(View):
    name: str
    version: int
    reference: str
    author: str
    note: str
    created_at: datetime


class ActivationView(View):
    name: str
    version: int
    previous_version: int | None = Field(description="Activate this one to roll back.")
    author: str
    note: str
    created_at: datetime
