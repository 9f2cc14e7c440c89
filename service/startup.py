"""What an install needs before its first request. Safe to repeat."""

from service.backend import Backend
from service.database import lock
from service.defaults import register_defaults
from service.migrate import migrate
from service.models.store import register_starter
from service.rule_sets.operations import register_builtins


def prepare(backend: Backend) -> None:
    """Several machines may do this at once."""
    backend.reach()
    migrate(backend.database)
    register_starter(backend)
    with backend.database.write() as session:
        lock(session, "startup")
        register_builtins(session)
        register_defaults(session)
