from datetime import datetime

from pydantic import Field

from service.database import Json
from service.schemas import View


class EventView(View):
    id: int
    created_at: datetime
    author: str = Field(description="The name of the key, or `ecgdx` for what the service did itself.")
    key: str | None = Field(description="The id of the key. Null if a job or the service made the change.")
    action: str = Field(examples=["model.activated"])
    subject: str = Field(examples=["mine@2"])
    details: Json
    request: str | None = Field(description="The request's id, as the log has it.")
