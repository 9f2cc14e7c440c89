from datetime import datetime
from typing import Literal, get_args

from pydantic import AwareDatetime, Field

from service.schemas import Body, Text, View

Role = Literal["diagnose", "train", "rules", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)


class NewKey(Body):
    name: Text
    roles: list[Role] = Field(min_length=1)
    expires_at: AwareDatetime | None = None


class Caller(View):
    id: str
    name: str
    roles: list[Role]
    expires_at: datetime | None


class KeyView(Caller):
    author: str
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(KeyView):
    key: str = Field(description="Shown only this once.")
