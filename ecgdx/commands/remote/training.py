"""The remote commands that start a job on a dataset."""

from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from ecgdx.commands.options import Epochs, Json, MethodOptions, TaskOptions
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

Split = Annotated[Literal["train", "val", "test", "all"] | None, Option(show_default="test if there is one")]


def train(
    dataset: DatasetName,
    name: Annotated[str, Option(help="The model's name. If it exists, this makes its next version.")],
    method_options: MethodOptions,
    task_options: TaskOptions,
    client: Remote,
    label_set: LabelSetName = None,
    method: Annotated[str | None, Option(help=", ".join(METHODS), show_default=DEFAULT_METHOD)] = None,
    rules: RulesName = None,
    init: Annotated[str | None, Option(help="The model to start from, or none.")] = None,
    epochs: Epochs = None,
    seed: int = 0,
    wait: Wait = True,
    json: Json = False,
) -> None:
    """Train a model."""
    job = client.jobs.train(
        find_dataset(client, dataset).id,
        name,
        label_set=label_set,
        method=method,
        options=method_options,
        task_options=task_options,
        rule_set=rules,
        init=init,
        epochs=epochs,
        seed=seed,
    )
    follow(client, job, wait, json)


def evaluate(
    dataset: DatasetName,
    client: Remote,
    model: ModelName = None,
    label_set: LabelSetName = None,
    rules: RulesName = None,
    split: Split = None,
    wait: Wait = True,
    json: Json = False,
) -> None:
    """Score a model."""
    fields = {"model": model, "label_set": label_set, "rule_set": rules, "split": split}
    follow(client, client.jobs.submit("evaluate", find_dataset(client, dataset).id, **fields), wait, json)


def compare(
    dataset: DatasetName,
    model: Annotated[str, Argument(help="The candidate, such as mine@2.")],
    client: Remote,
    baseline: Annotated[str | None, Option(show_default="the model now in use")] = None,
    label_set: LabelSetName = None,
    split: Split = None,
    wait: Wait = True,
    json: Json = False,
) -> None:
    """Score a candidate beside the current model, on the same records."""
    fields = {"model": model, "baseline": baseline, "label_set": label_set, "split": split}
    follow(client, client.jobs.submit("compare", find_dataset(client, dataset).id, **fields), wait, json)


def audit(
    dataset: DatasetName,
    client: Remote,
    label_set: LabelSetName = None,
    rules: RulesName = None,
    folds: Annotated[int | None, Option(help="How many networks to train.", show_default="3")] = None,
    epochs: Epochs = None,
    wait: Wait = True,
    json: Json = False,
) -> None:
    """Rank records by how likely their labels are to be wrong."""
    fields = {"label_set": label_set, "rule_set": rules, "folds": folds, "epochs": epochs}
    follow(client, client.jobs.submit("audit", find_dataset(client, dataset).id, **fields), wait, json)


def accept(
    dataset: DatasetName,
    name: Annotated[str, Option(help="The new label set's.")],
    client: Remote,
    record: Annotated[list[str] | None, Option(help="Accept this record's correction. Repeatable.")] = None,
    top: Annotated[int | None, Option(min=1, help="Accept those of the first so many entries.")] = None,
    everything: Annotated[bool, Option("--all", help="Accept every correction.")] = False,
    job: Annotated[str | None, Option(help="The audit's id.", show_default="the dataset's newest")] = None,
) -> None:
    """Accept an audit's corrections into a new label set."""
    if sum(map(bool, (record, top, everything))) != 1:
        raise BadParameter("Give one of --record, --top and --all.")
    audits = client.jobs.list("succeeded", "audit", find_dataset(client, dataset).id)
    if not (id := next((one.id for one in audits if job in (None, one.id)), None)):
        raise BadParameter("The dataset has no such finished audit. Run `ecgdx remote audit`.")
    made = client.audits.accept(id, name, "all" if everything else record, top)
    out.print(f"Made the label set {made.name}, with {made.corrected} records corrected.")
