"""From the names in a request, or their absence, to the model and the rules that it gets."""

from sqlalchemy.orm import Session

from ml.errors import InputError
from ml.rules.builtin import NO_RULES
from ml.rules.formula import RuleSet
from ml.rules.language import parse
from ml.tasks import check_same_input, get_task, tasks_taking
from service.models.store import STARTER_NAME
from service.models.tables import Defaults, ModelVersion
from service.recent import outwait_readers
from service.rule_sets.tables import RuleSetVersion
from service.trail.operations import record
from service.versions.operations import resolve

DEFAULT_TASK = "ecg"


def register_defaults(session: Session) -> None:
    if session.get(Defaults, DEFAULT_TASK) is None:
        session.add(
            Defaults(task=DEFAULT_TASK, model=STARTER_NAME, rule_set=get_task(DEFAULT_TASK).default_rules)
        )


def choose_model(session: Session, reference: str | None, task: str = DEFAULT_TASK) -> ModelVersion:
    """With no reference, the task's default, or else that of a task with the same input."""
    takes = get_task(task).takes
    defaults = (session.get(Defaults, name) for name in (task, *tasks_taking(takes)))
    reference = reference or next((row.model for row in defaults if row), None)
    if reference is None:
        raise InputError("no_default_model", f"There is no default model for {takes}. Name one in `model`.")
    return resolve(session, ModelVersion, reference)


def choose_model_for(session: Session, reference: str | None, task: str) -> ModelVersion:
    row = choose_model(session, reference, task)
    check_same_input(row.reference, row.task, task)
    return row


def choose_rule_set(session: Session, reference: str | None, task: str) -> tuple[str, RuleSet]:
    """The version's own name, such as `cardiology@1` or `none`, and its rules."""
    defaults = session.get(Defaults, task)
    reference = reference or (defaults.rule_set if defaults else get_task(task).default_rules)
    if reference == NO_RULES:
        return NO_RULES, parse("")
    row = resolve(session, RuleSetVersion, reference)
    return row.reference, parse(row.text)


def set_defaults(
    session: Session, task: str, model: str | None, rule_set: str | None, author: str
) -> Defaults:
    """None leaves that default as it is."""
    defaults = session.get(Defaults, task) or Defaults(task=task, rule_set=get_task(task).default_rules)
    if not (model or defaults.model):
        raise InputError(
            "no_default_model", f"The task {task} has no default model yet. Name one in `model`."
        )
    choose_model_for(session, model, task)
    choose_rule_set(session, rule_set, task)
    previous = {"model": defaults.model, "rule_set": defaults.rule_set}
    defaults.model, defaults.rule_set = model or defaults.model, rule_set or defaults.rule_set
    session.add(defaults)
    current = {"model": defaults.model, "rule_set": defaults.rule_set}
    if current != previous:
        record(session, author, "defaults.changed", task, **current, previous=previous)
    outwait_readers(session)
    return defaults
