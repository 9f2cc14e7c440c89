"""`ecgdx train` and `ecgdx evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ecgdx.commands.data import LabelledData
from ecgdx.commands.groups import grouped
from ecgdx.commands.options import (
    Epochs,
    Json,
    MethodOptions,
    ModelSource,
    RulesSource,
    Split,
    TaskName,
    TaskOptions,
)
from ecgdx.commands.terminal import err, figure, print_json, print_metrics, progress_bar
from ecgdx.local import load_on_all_cores
from ml.tasks import get_task
from ml.training.hooks import Hooks
from ml.training.methods import DEFAULT_METHOD, METHODS


@grouped
def train(
    source: LabelledData,
    out: Annotated[Path, Option(metavar="BUNDLE", help="A new folder for the model.")],
    method_options: MethodOptions,
    task_options: TaskOptions,
    task: TaskName = "ecg",
    method: Annotated[str, Option(help=", ".join(METHODS))] = DEFAULT_METHOD,
    rules: RulesSource = None,
    init: Annotated[
        str | None,
        Option(
            metavar="BUNDLE|starter|none",
            help="The model to start from.",
            show_default="starter, for small datasets",
        ),
    ] = None,
    epochs: Epochs = None,
    seed: int = 0,
) -> None:
    """Train a model and write its bundle. If a run is interrupted, the same command resumes it."""
    from ml.inference.bundle import check_free
    from ml.inference.model import open_model
    from ml.rules.builtin import load_rules
    from ml.training.resuming import CheckpointFile
    from ml.training.settings import TrainSettings, default_init, require_training

    require_training(task)
    check_free(out)
    settings = TrainSettings(method, method_options, epochs, seed, task_options)
    parent = None if init in (None, "none") else open_model(str(init))
    if parent:
        parent.check_task(task)
    get_task(task).configure(settings.task_options, inherited=parent is not None)
    with source.opened(task) as (dataset, label_set, workdir):
        from ml.training.pipeline import train_bundle

        _, rule_set = load_rules(rules or get_task(task).default_rules, label_set.labels)
        if init is None and (default := default_init(task, label_set)):
            parent = open_model(default)
        err.print(f"Training with {method}, starting from {parent.name if parent else 'no other model'}.")
        saved = CheckpointFile(out, dataset, label_set, rule_set, settings, parent)
        with progress_bar("Training") as on_progress:
            hooks = Hooks(on_progress, print_epoch, saved.write, saved.read())
            card = train_bundle(dataset, label_set, rule_set, settings, out, workdir, parent, hooks)
        saved.delete()
    if report := card.metrics.get("test") or card.metrics.get("val"):
        print_metrics(report)
    if uncovered := card.training["labels_without_rules"]:
        err.print(f"No rule covers: {', '.join(uncovered)}.")
    err.print(f"Wrote {out}, with the weights of epoch {card.training['best_epoch']}.")


@grouped
def evaluate(
    source: LabelledData,
    model: ModelSource = "starter",
    task: Annotated[str | None, Option(help="The data's layout.", show_default="the model's task")] = None,
    rules: RulesSource = None,
    split: Split = None,
    challenge_weights: Annotated[
        Path | None, Option(metavar="CSV", help="The Challenge's weights.csv, to add its score.")
    ] = None,
    json: Json = False,
) -> None:
    """Score a model on your own recordings and labels."""
    from ml.datasets.local import read_file
    from ml.evaluation.challenge import read_weights
    from ml.evaluation.evaluate import evaluate as score

    weights = read_weights(read_file(challenge_weights)) if challenge_weights else None
    loaded = load_on_all_cores(model, rules)
    with (
        source.opened(task or loaded.card.task) as (dataset, label_set, _),
        progress_bar("Evaluating") as on_progress,
    ):
        report = score(dataset, label_set, loaded.model, loaded.rule_set, split, on_progress, weights)
    (print_json if json else print_metrics)(report)


def print_epoch(metrics: dict[str, Any]) -> None:
    figures = (f"{name} {figure(value)}" for name, value in metrics.items() if not name.startswith("epoch"))
    err.print(f"Epoch {metrics['epoch']}/{metrics['epochs']}: {', '.join(figures)}")
