"""`ecgdx experiment`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from rich.table import Table
from typer import Option

from ecgdx.commands.data import LabelledData
from ecgdx.commands.groups import grouped
from ecgdx.commands.options import (
    Epochs,
    Json,
    Processes,
    RulesSource,
    TaskName,
    TaskOptions,
)
from ecgdx.commands.terminal import err, figure, print_json
from ecgdx.commands.terminal import out as console
from ml.evaluation.titles import TITLES
from ml.tasks import get_task


@grouped
def experiment(
    source: LabelledData,
    out: Annotated[Path, Option(metavar="FOLDER", help="For each run's figures, the tables and the plots.")],
    task_options: TaskOptions,
    method: Annotated[list[str], Option(help="Such as bce, bce:epochs=30 or dost:zeta=0.1/0.3. Repeatable.")],
    noise: Annotated[
        list[str] | None, Option(help="Such as symmetric:0.4 or natural. Repeatable.", show_default="clean")
    ] = None,
    seed: Annotated[list[int] | None, Option(help="Repeatable.", show_default="0")] = None,
    folds: Annotated[int | None, Option(help="Test on each of so many folds, not on the test split.")] = None,
    epochs: Epochs = None,
    yielding_label: Annotated[str | None, Option(help="It counts as wrong wherever it clashes.")] = None,
    task: TaskName = "ecg",
    rules: RulesSource = None,
    processes: Processes = None,
    json: Json = False,
) -> None:
    """Compare methods under label noise. The same command resumes it, and a larger grid reuses its runs."""
    from ml.rules.builtin import load_rules
    from ml.training.experiments.grid import Experiment
    from ml.training.experiments.report import cell, row_name
    from ml.training.settings import require_training

    require_training(task)
    grid = Experiment(method, noise or ["clean"], seed or [0], folds, epochs, yielding_label, task_options)
    with source.opened(task) as (dataset, label_set, workdir):
        from ml.training.experiments.local import Laboratory

        _, rule_set = load_rules(rules or get_task(task).default_rules, label_set.labels)
        rows = Laboratory(dataset, label_set, rule_set, out / "runs", workdir, processes, print_run).run(
            grid, out
        )
    if json:
        print_json({"rows": rows})
    else:
        shown = ("map", "macro_f1", "violations_before_decoding")
        table = Table("method", "noise", *(TITLES[name] for name in shown), box=None)
        for row in rows:
            table.add_row(row_name(row), row["noise"], *(cell(row["best"][name]) for name in shown))
        console.print(table)
    err.print(f"Wrote {out / 'table.md'}, with every figure at the best and the last epoch.")


def print_run(result: Mapping[str, Any]) -> None:
    run = result["run"]
    options = "".join(f" {name}={value:g}" for name, value in run["options"].items())
    fold = "" if run["fold"] is None else f", fold {run['fold']}"
    outcome = (
        result.get("error") or f"mAP {figure(result['best']['map'])}, {result['cpu_seconds']:.0f} s of CPU"
    )
    err.print(f"{run['method']}{options}, {run['noise']}, seed {run['seed']}{fold}: {outcome}")
