"""The models and rule sets that this process has loaded."""

from functools import lru_cache

from sqlalchemy import func, select

from ml.inference.model import Model
from ml.rules.formula import RuleSet
from service.backend import Backend
from service.defaults import DEFAULT_TASK, choose_model, choose_rule_set
from service.models.store import load_model
from service.recent import Recent
from service.trail.tables import Event

MAX_MODELS = 8

# Whatever changes the meaning of a name writes an event. Their number never comes back, as a default may.
CHANGES = select(func.count()).select_from(Event)


class Catalog:
    """One small query, made at most every `FRESH_S`, tells whether a name may have a new meaning."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._changes = Recent(self._count_changes)
        self._resolved = lru_cache(maxsize=256)(self._resolve)
        self._loaded = lru_cache(maxsize=MAX_MODELS)(self._load)

    def choose(
        self, model: str | None, rule_set: str | None, task: str = DEFAULT_TASK
    ) -> tuple[Model, RuleSet, str]:
        """The model, the rules and the rules' version. `task` says whose default model is meant."""
        model, rule_set, rules = self._resolved(model, rule_set, task, self._changes.get(None))
        return self._loaded(model), rules, rule_set

    def _count_changes(self, _: None) -> int:
        with self.backend.database.engine.connect() as connection:
            return connection.execute(CHANGES).scalar_one()

    def _resolve(
        self, model: str | None, rule_set: str | None, task: str, changes: int
    ) -> tuple[str, str, RuleSet]:
        with self.backend.database.read() as session:
            row = choose_model(session, model, task)
            return row.reference, *choose_rule_set(session, rule_set, row.task)

    def _load(self, reference: str) -> Model:
        with self.backend.database.read() as session:
            row = choose_model(session, reference)
        return load_model(self.backend, row)
