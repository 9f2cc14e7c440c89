"""A backup is a folder that names no database or store, so it can be restored to any.

backup.json        the format, the Alembic revision and the SHA-256 of every other file; written last
tables/NAME.jsonl  a JSON object for each row, with times in ISO 8601 and bytes in Base64
files/KEY          the stored files
secret             the key of patients' hashes, if the install generated it
"""

import base64
import hmac
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, DateTime, LargeBinary, MetaData, Table

MANIFEST, TABLES, FILES, SECRET = "backup.json", "tables", "files", "secret"
ROWS_AT_ONCE = 200


class Manifest(BaseModel):
    format: Literal[1] = 1
    release: str
    revision: str
    created_at: datetime
    secret_check: str
    unfinished_jobs: int
    sha256: dict[str, str]


def secret_check(secret: bytes) -> str:
    return hmac.new(secret, b"ecgdx backup", "sha256").hexdigest()


def stored_tables(connection: Connection) -> list[Table]:
    """As the database has them, which may be as an earlier release had them. Parents come first."""
    metadata = MetaData()
    metadata.reflect(connection)
    return [table for table in metadata.sorted_tables if table.name != "alembic_version"]


def table_file(table: Table) -> str:
    return f"{TABLES}/{table.name}.jsonl"


def dump_row(row: Mapping[Any, Any]) -> bytes:
    return to_json(dict(row), bytes_mode="base64") + b"\n"


def load_row(table: Table, line: bytes) -> dict[str, Any]:
    row: dict[str, Any] = from_json(line)
    for column in table.columns:
        if row[column.name] is None:
            continue
        if isinstance(column.type, DateTime):
            row[column.name] = datetime.fromisoformat(row[column.name])
        elif isinstance(column.type, LargeBinary):
            row[column.name] = base64.urlsafe_b64decode(row[column.name])
    return row
