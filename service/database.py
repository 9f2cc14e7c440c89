"""Transactions, and what all tables share. Operations never commit: the `with` block around them does."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, ClassVar

from pydantic_core import from_json, to_json
from sqlalchemy import (
    JSON,
    Connection,
    DateTime,
    Dialect,
    MetaData,
    TypeDecorator,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import DeclarativeBase, Session

Json = dict[str, Any]

SQLITE_PRAGMAS = ("busy_timeout = 30000", "journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON")
# Without these, libpq waits for many minutes on a server whose machine has vanished.
POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}
READ_ONLY_TRANSACTION = "25006"


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """32 hex digits that cannot be guessed, and that sort by the time they were made."""
    return f"{round(now().timestamp() * 1e6):014x}{secrets.token_hex(9)}"


def is_id(name: str) -> bool:
    return re.fullmatch("[0-9a-f]{32}", name) is not None


class UtcDateTime(TypeDecorator[datetime]):
    """Stored without a zone, since SQLite has none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    # Later migrations can alter only a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {datetime: UtcDateTime, Json: JSON, list[Json]: JSON, list[str]: JSON}


class Database:
    def __init__(self, url: str, idle_s: float = 60) -> None:
        """On PostgreSQL, a writer that says nothing for `idle_s` loses its transaction, and so its locks."""
        embedded = url.startswith("sqlite")
        self.engine = create_engine(
            url,
            json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
            json_deserializer=from_json,
            hide_parameters=True,
            pool_size=16,
            max_overflow=32,
            pool_pre_ping=not embedded,
            connect_args={} if embedded else POSTGRESQL_OPTIONS,
        )
        self.writer = self.engine.execution_options(writes=True)
        if embedded:
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        else:
            event.listen(self.writer, "begin", partial(_begin_postgresql, round(idle_s * 1000)))
            event.listen(self.engine, "handle_error", _leave_a_standby)

    def read(self) -> Session:
        """A session for a `with` block. It blocks no writer, and is never committed."""
        return Session(self.engine)

    def snapshot(self) -> Connection:
        """For a `with` block that sees one moment. In `read`, PostgreSQL shows each statement its own."""
        connection = self.engine.connect()
        if self.engine.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        return connection

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed when the block ends. On SQLite it is the only writer: keep it short."""
        with Session(self.writer, expire_on_commit=False) as session:
            try:
                yield session
                session.commit()
            except BaseException as error:
                session.rollback()
                for action in () if may_have_committed(error) else session.info.get("after_rollback", ()):
                    action()
                raise
        for action in session.info.get("after_commit", ()):
            action()


def is_down(error: BaseException) -> bool:
    """Whether the database is unreachable, busy or full, so that the same call may work later."""
    return isinstance(error, OperationalError | PoolTimeout) or may_have_committed(error)


def may_have_committed(error: BaseException) -> bool:
    """A connection can break after the server has committed. Delete no file that the rows might name."""
    return isinstance(error, DBAPIError) and error.connection_invalidated


def lock(session: Session, name: str) -> None:
    """Until the transaction ends, for a check that has no row to lock. SQLite has one writer anyway."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def after_commit(session: Session, action: Callable[[], object]) -> None:
    session.info.setdefault("after_commit", []).append(action)


def after_rollback(session: Session, action: Callable[[], object]) -> None:
    session.info.setdefault("after_rollback", []).append(action)


def _begin_postgresql(idle_ms: int, connection: Connection) -> None:
    connection.exec_driver_sql(
        f"SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; SET LOCAL lock_timeout = '30s'"
    )


def _leave_a_standby(context: ExceptionContext) -> None:
    """After a failover, new connections may reach the new primary. Until then the database counts as down."""
    if getattr(context.original_exception, "sqlstate", None) == READ_ONLY_TRANSACTION:
        context.is_disconnect = True


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # the driver would begin a transaction only at its first write
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and only then asks for the write lock fails at once instead of waiting.
    if connection.get_execution_options().get("writes"):
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # so that a timeout is an error that `is_down` knows
    else:
        connection.connection.execute("BEGIN")
