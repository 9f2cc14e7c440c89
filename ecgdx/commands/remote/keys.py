"""`ecgdx remote keys`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option, Typer

from ecgdx.commands.groups import grouped
from ecgdx.commands.options import Json
from ecgdx.commands.remote.session import Remote, print_rows
from ecgdx.commands.terminal import err, out

if TYPE_CHECKING:
    from ecgdx.client.answers import Role

app = Typer(help="List, create and revoke API keys.", no_args_is_help=True)


@app.command("list")
@grouped
def list_keys(client: Remote, json: Json = False) -> None:
    """Every key's name and roles."""
    print_rows(client.keys.list(), "id name roles expires_at revoked_at", json)


@app.command()
@grouped
def create(
    name: str,
    role: Annotated[list[str], Option(help="diagnose, train, rules or admin. Repeatable.")],
    client: Remote,
    days: Annotated[int | None, Option(min=1, max=36500, help="Expire after so many.")] = None,
) -> None:
    """Print a new key."""
    expires_at = datetime.now(UTC) + timedelta(days) if days else None
    issued = client.keys.create(name, cast("list[Role]", role), expires_at)
    err.print(f"The key's id is {issued.id}. The key itself is never shown again:")
    out.print(issued.key)


@app.command()
@grouped
def revoke(id: Annotated[str, Argument(help="The key's id, not the key.")], client: Remote) -> None:
    """Revoke a key at once."""
    client.keys.revoke(id)
    out.print("The key is revoked.")
