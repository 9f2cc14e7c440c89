"""`ecgdx remote jobs`, and following a job to its end."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.table import Table
from typer import Argument, Option, Typer

from ecgdx.commands.audit import print_audit
from ecgdx.commands.groups import grouped
from ecgdx.commands.models import print_epoch
from ecgdx.commands.options import Json
from ecgdx.commands.remote.session import DatasetName, ModelName, Remote, RulesName, find_dataset, print_rows
from ecgdx.commands.terminal import err, figure, out, print_json, print_metrics, progress_bar
from ml.evaluation.titles import TITLES

if TYPE_CHECKING:
    from ecgdx.client.answers import Job
    from ecgdx.client.client import Client

app = Typer(help="List, follow and cancel jobs.", no_args_is_help=True)

JobId = Annotated[str, Argument(help="A job's id.")]
Wait = Annotated[bool, Option(help="Follow the job to its end. Ctrl-C leaves it running.")]


def follow(client: Client, job: Job, wait: bool, json: bool) -> None:
    err.print(f"The {job.kind} job's id is {job.id}.")
    if wait:
        job = _watch(client, job)
    if json:
        print_json(job.model_dump(mode="json"))
    elif wait:
        _print_result(client, job)


def _watch(client: Client, job: Job) -> Job:
    epochs, waiting = 0, None
    with progress_bar(job.kind.capitalize()) as advance:

        def show(now: Job) -> None:
            nonlocal epochs, waiting
            advance(now.progress)
            for metrics in now.metrics[epochs:]:
                print_epoch(metrics)
            if now.waiting and now.waiting != waiting:
                err.print(now.waiting.detail, style="yellow")
            epochs, waiting = len(now.metrics), now.waiting

        return client.jobs.wait(job, show)


def _print_result(client: Client, job: Job) -> None:
    result = job.result or {}
    match job.kind:
        case "train":
            if report := result["metrics"].get("test") or result["metrics"].get("val"):
                print_metrics(report)
            state = "is active" if result["active"] else "waits for `ecgdx remote models promote`"
            out.print(f"Made {result['model']}, which {state}.")
        case "evaluate":
            print_metrics(result)
        case "compare":
            _print_comparison(result)
        case "audit":
            print_audit(client.audits.entries(job.id), result)
        case _:
            out.print_json(data=result)


def _print_comparison(result: Mapping[str, Any]) -> None:
    table = Table("label", "findings gained", "lost", "sensitivity", "precision", box=None)
    for label, row in result["labels"].items():
        sides = [row[side] or {} for side in ("baseline", "model")]
        changes = (
            " -> ".join(figure(side.get(name)) for side in sides) for name in ("sensitivity", "precision")
        )
        table.add_row(label, figure(row["gained"]), figure(row["lost"]), *changes)
    out.print(f"From {result['baseline']} to {result['model']}, on {result['records']} recordings:")
    out.print(table)
    for name, row in result["overall"].items():
        out.print(f"{TITLES[name]}: {figure(row['baseline'])} -> {figure(row['model'])}")
    if lacked := result["only_in_baseline"]:
        out.print(f"{result['model']} cannot find: {', '.join(lacked)}.", style="yellow")


@app.command("list")
@grouped
def list_jobs(client: Remote, limit: Annotated[int, Option(min=1)] = 20, json: Json = False) -> None:
    """The newest jobs."""
    print_rows(islice(client.jobs.list(), limit), "id kind status progress created_at", json)


@app.command()
@grouped
def wait(id: JobId, client: Remote, json: Json = False) -> None:
    """Follow a job to its end, and show its result. If it fails, the exit status is 1."""
    follow(client, client.jobs.get(id), True, json)


@app.command()
@grouped
def logs(id: JobId, client: Remote, json: Json = False) -> None:
    """What a job has logged."""
    print_rows(client.jobs.logs(id), "created_at level message", json)


@app.command()
@grouped
def cancel(id: JobId, client: Remote) -> None:
    """End a queued job at once, and a running one at its next step."""
    ended = client.jobs.cancel(id).status == "cancelled"
    out.print("The job is cancelled." if ended else "The job will stop at its next step.")


@app.command()
@grouped
def predict(
    dataset: DatasetName,
    to: Annotated[Path, Option("--out", help="A .csv for a table. Any other name gets JSON Lines.")],
    client: Remote,
    model: ModelName = None,
    rules: RulesName = None,
) -> None:
    """Diagnose a whole dataset, and download the results."""
    job = client.jobs.submit("predict", find_dataset(client, dataset).id, model=model, rule_set=rules)
    follow(client, job, True, False)
    client.jobs.download_results(job.id, to, "csv" if to.suffix.lower() == ".csv" else "jsonl")
    err.print(f"Wrote {to}.")
