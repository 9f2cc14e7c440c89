"""`ecgdx audit` and `ecgdx accept`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ecgdx.commands.data import LabelledData
from ecgdx.commands.groups import Group, grouped
from ecgdx.commands.options import (
    Epochs,
    Processes,
    RulesSource,
    TaskName,
    TaskOptions,
)
from ecgdx.commands.terminal import err
from ecgdx.commands.terminal import out as console
from ml.tasks import get_task

if TYPE_CHECKING:
    from ecgdx.client.answers import AuditEntry
    from ml.audit.entries import Entry

SHOWN = 10
Folds = Annotated[int | None, Option(help="How many networks to train.", show_default="3")]


@dataclass(frozen=True)
class _Choice:
    record: Annotated[list[str] | None, Option(help="Accept this record's correction. Repeatable.")] = None
    top: Annotated[int | None, Option(min=1, help="Accept those of the first so many entries.")] = None
    everything: Annotated[bool, Option("--all", help="Accept every correction.")] = False

    def __post_init__(self) -> None:
        if sum(map(bool, (self.record, self.top, self.everything))) != 1:
            raise BadParameter("Give one of --record, --top and --all.")


Choice = Annotated[_Choice, Group(_Choice)]


@grouped
def audit(
    source: LabelledData,
    out: Annotated[Path, Option(metavar="FOLDER", help="A new folder for the audit.")],
    task_options: TaskOptions,
    task: TaskName = "ecg",
    rules: RulesSource = None,
    folds: Folds = None,
    epochs: Epochs = None,
    seed: int = 0,
    processes: Processes = None,
) -> None:
    """Rank records by how likely their labels are to be wrong, and suggest corrections."""
    from ml.audit.entries import summarise
    from ml.audit.local import TABLE, audit_locally, claim_folder
    from ml.audit.settings import DEFAULT_FOLDS, AuditSettings
    from ml.rules.builtin import load_rules
    from ml.training.settings import require_training

    require_training(task)
    folds = DEFAULT_FOLDS if folds is None else folds
    settings = AuditSettings(folds, epochs, seed, task_options)
    claim_folder(out)
    with source.opened(task) as (dataset, label_set, workdir):
        _, rule_set = load_rules(rules or get_task(task).default_rules, label_set.labels)
        with err.status(f"Training {folds} networks"):
            entries = audit_locally(
                dataset, label_set, rule_set, settings, out, workdir / "corpus", processes
            )
    print_audit(entries, summarise(entries, label_set))
    err.print(f"Wrote {out / TABLE}. `ecgdx accept` makes a corrected label table.")


def print_audit(entries: Iterable[Entry | AuditEntry], counts: Mapping[str, Any]) -> None:
    for entry in islice(entries, SHOWN):
        given, suggested = (", ".join(names) or "no labels" for names in (entry.given, entry.suggested))
        console.print(f"{entry.rank}. {entry.record}: {given} → {suggested}. {entry.reason}")
    console.print(
        "Of {records} records, {break_rules} break a rule and {corrections} have a suggested correction. "
        "{not_audited} more could not be audited.".format_map(counts)
    )


@grouped
def accept(
    folder: Annotated[Path, Argument(help="The folder that `ecgdx audit` wrote.")],
    out: Annotated[Path, Option(metavar="CSV", help="A new label table.")],
    choice: Choice,
) -> None:
    """Accept an audit's corrections into a new label table."""
    from ml.audit.local import accept_locally

    err.print(
        f"Wrote {out}, with {accept_locally(folder, choice.record, choice.top, out)} records corrected."
    )
