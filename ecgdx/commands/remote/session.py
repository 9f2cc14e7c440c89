"""What the remote commands share: the connection, and ways to show answers."""

import os
import sys
from collections.abc import Iterable
from datetime import datetime
from getpass import getpass
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Argument, Context, Option

from ecgdx.commands.groups import Group
from ecgdx.commands.terminal import out, print_json
from ml.errors import InputError

if TYPE_CHECKING:
    from ecgdx.client.answers import Answer, Dataset
    from ecgdx.client.client import Client

DatasetName = Annotated[str, Argument(help="A dataset's name or id.")]
LabelSetName = Annotated[str | None, Option(help="Its name or id. Required if the dataset has several.")]
ModelName = Annotated[str | None, Option("--model", help="NAME or NAME@3.", show_default="the server's")]
RulesName = Annotated[
    str | None, Option("--rules", help="NAME, NAME@3 or none.", show_default="the server's")
]
Note = Annotated[str | None, Option(help="Why. It is kept in the history.")]


def _connect(
    context: Context,
    url: Annotated[str | None, Option(show_default="ECGDX_URL, or http://127.0.0.1:8000")] = None,
) -> Client:
    """No option takes the key, since other users can read a command line."""
    from ecgdx.client.client import Client

    asks = not os.environ.get("ECGDX_KEY") and sys.stdin.isatty()
    return context.with_resource(Client(url, getpass("API key: ") if asks else None))


Remote = Annotated["Client", Group(_connect)]


def find_dataset(client: Client, name: str) -> Dataset:
    datasets = list(client.datasets.list())
    found = [one for one in datasets if one.id == name] or [one for one in datasets if one.name == name]
    if len(found) > 1:
        ids = ", ".join(dataset.id for dataset in found)
        raise InputError("ambiguous_dataset", f"Several datasets are called {name!r}. Give an id: {ids}.")
    if not found:
        raise InputError(
            "unknown_dataset", f"There is no dataset {name!r}. `ecgdx remote datasets` lists them."
        )
    return found[0]


def print_rows(rows: Iterable[Answer], columns: str, json: bool) -> None:
    """A table of these members, or every member as a line of JSON for each row."""
    table = Table(box=None)
    for name in columns.split():
        table.add_column(name.replace("_", " "), no_wrap=name == "id", overflow="fold")
    for row in rows:
        if json:
            print_json(row.model_dump(mode="json"))
        else:
            table.add_row(*(_cell(getattr(row, name)) for name in columns.split()))
    if not json:
        out.print(table)


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
        case float():
            return f"{value:.2f}"
        case list():
            return ", ".join(value)
    return str(value)
