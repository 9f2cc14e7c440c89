"""Bringing the database up to this release's tables."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.orm import Session

from ml.errors import InputError
from service.database import Database, lock


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return config


def upgrade(session: Session, revision: str = "head") -> None:
    """Both databases can roll back a change to their tables, so this is whole or not at all."""
    lock(session, "startup")
    try:
        command.upgrade(alembic_config(session.connection()), revision)
    except CommandError as error:
        raise InputError(
            "newer_database", f"The database was made by a later release ({error}). Upgrade ecgdx."
        ) from None


def migrate(database: Database) -> None:
    with database.write() as session:
        upgrade(session)


def current_revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def require_migrated(database: Database) -> None:
    with database.engine.connect() as connection:
        revision = current_revision(connection)
        head = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
    if revision != head:
        raise InputError(
            "database_not_ready",
            f"{database.engine.url} is not set up for this release. Run `ecgdx migrate` on it first, "
            "and give the worker the same --data-dir or ECGDX_DATABASE_URL.",
        )
