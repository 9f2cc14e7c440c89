"""The remote commands that start a job on a dataset."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from ecgdx.commands.audit import Choice, Folds
from ecgdx.commands.groups import Group
from ecgdx.commands.options import Epochs, Json, MethodOptions, Split, TaskOptions
from ecgdx.commands.remote.jobs import Wait, follow
from ecgdx.commands.remote.session import (
    DatasetName,
    LabelSetName,
    ModelName,
    Remote,
    RulesName,
    find_dataset,
)
from ecgdx.commands.terminal import out
from ml.training.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from ecgdx.client.jobs import Kind


@dataclass(frozen=True)
class _Work:
    dataset: DatasetName
    client: Remote
    label_set: LabelSetName = None
    rules: RulesName = None
    wait: Wait = True
    json: Json = False

    def run(self, kind: Kind, **fields: Any) -> None:
        id = find_dataset(self.client, self.dataset).id
        job = self.client.jobs.submit(kind, id, label_set=self.label_set, rule_set=self.rules, **fields)
        follow(self.client, job, self.wait, self.json)


Work = Annotated[_Work, Group(_Work)]


def train(
    work: Work,
    name: Annotated[str, Option(help="The model's name. If it exists, this makes its next version.")],
    method_options: MethodOptions,
    task_options: TaskOptions,
    method: Annotated[str | None, Option(help=", ".join(METHODS), show_default=DEFAULT_METHOD)] = None,
    init: Annotated[str | None, Option(help="The model to start from, or none.")] = None,
    epochs: Epochs = None,
    seed: int = 0,
) -> None:
    """Train a model."""
    options = {"options": method_options, "task_options": task_options}
    work.run("train", name=name, method=method, init=init, epochs=epochs, seed=seed, **options)


def evaluate(work: Work, model: ModelName = None, split: Split = None) -> None:
    """Score a model."""
    work.run("evaluate", model=model, split=split)


def compare(
    work: Work,
    model: Annotated[str, Argument(help="The candidate, such as mine@2.")],
    baseline: Annotated[str | None, Option(show_default="the model now in use")] = None,
    split: Split = None,
) -> None:
    """Score a candidate beside the current model, on the same records."""
    work.run("compare", model=model, baseline=baseline, split=split)


def audit(work: Work, folds: Folds = None, epochs: Epochs = None) -> None:
    """Rank records by how likely their labels are to be wrong."""
    work.run("audit", folds=folds, epochs=epochs)


def accept(
    dataset: DatasetName,
    name: Annotated[str, Option(help="The new label set's.")],
    choice: Choice,
    client: Remote,
    job: Annotated[str | None, Option(help="The audit's id.", show_default="the dataset's newest")] = None,
) -> None:
    """Accept an audit's corrections into a new label set."""
    audits = client.jobs.list("succeeded", "audit", find_dataset(client, dataset).id)
    if not (id := next((one.id for one in audits if job in (None, one.id)), None)):
        raise BadParameter("The dataset has no such finished audit. Run `ecgdx remote audit`.")
    made = client.audits.accept(id, name, "all" if choice.everything else choice.record, choice.top)
    out.print(f"Made the label set {made.name}, with {made.corrected} records corrected.")
