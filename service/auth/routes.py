from fastapi import Request
from sqlalchemy import select

from service.auth import operations
from service.auth.schemas import Caller, IssuedKey, KeyView, NewKey
from service.auth.tables import Key
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Page, Paging

router = api_router("/keys", "keys")


@router.post("", status_code=201, openapi_extra=allow("admin"))
def create_key(body: NewKey, backend: TheBackend, author: Author) -> IssuedKey:
    with backend.database.write() as session:
        return operations.issue_key(session, body, author)


@router.get("", openapi_extra=allow("admin"))
def list_keys(backend: TheBackend, paging: Paging) -> Page[KeyView]:
    with backend.database.read() as session:
        return paging.page(session, select(Key).order_by(Key.id), KeyView.model_validate)


@router.get("/current", openapi_extra=allow())
async def get_current_key(request: Request) -> Caller:
    """The key that this request came with."""
    caller: Caller = request.state.caller
    return caller


@router.delete("/{id}", status_code=204, openapi_extra=allow("admin"))
def revoke_key(id: str, backend: TheBackend, author: Author) -> None:
    with backend.database.write() as session:
        operations.revoke_key(backend, session, id, author)
