"""`ecgdx remote upload` and `datasets`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from ecgdx.commands import import_report
from ecgdx.commands.label_options import GivenOptions, Labels
from ecgdx.commands.options import DataHints, Json, TaskName
from ecgdx.commands.remote.session import Remote, find_dataset, print_rows
from ecgdx.commands.terminal import err, out, print_json, progress_bar
from ml.errors import InputError


def upload(
    dataset: Annotated[str, Argument(help="A dataset's name or id. A new name makes one.")],
    hints: DataHints,
    table: GivenOptions,
    client: Remote,
    data: Annotated[Path | None, Argument(help="A folder, an archive or a recording.")] = None,
    labels: Labels = None,
    label_set: Annotated[str | None, Option(help="A name for the labels.", show_default="labels")] = None,
    task: TaskName = "ecg",
    prefix: Annotated[str | None, Option(help="A folder to put the recordings' names under.")] = None,
    json: Json = False,
) -> None:
    """Upload recordings, a label table or both. If it breaks, the same command resumes it."""
    if not (data or labels):
        raise BadParameter("Give a folder of recordings, --labels or both.")
    if missing := next((path for path in (data, labels, table.aliases) if path and not path.exists()), None):
        raise InputError("file_not_found", f"There is no file or folder {missing}.")
    try:
        id = find_dataset(client, dataset).id
    except InputError as error:
        if error.code != "unknown_dataset" or not data:
            raise
        id = client.datasets.create(dataset, task).id
    if data:
        with progress_bar("Uploading") as on_progress:
            jobs = client.datasets.upload(
                id,
                data,
                on_progress,
                sampling_rate_hz=hints.sampling_rate_hz,
                unit=hints.unit,
                difficult=hints.difficult,
                prefix=prefix,
                not_assessed=None if labels else table.not_assessed,
            )
        for cause in filter(None, (job.error for job in jobs)):
            err.print(f"One batch was left out. {cause.detail}", style="yellow")
    added = labels and client.datasets.add_labels(id, labels, name=label_set, **vars(table))
    report = client.datasets.report(id, added.id if added else None)
    if json:
        print_json({"dataset": id, "report": report})
    else:
        import_report.print_report(report)
        out.print(f"The dataset's id is {id}.")


def datasets(
    client: Remote,
    dataset: Annotated[str | None, Argument(help="List this one's label sets instead.")] = None,
    json: Json = False,
) -> None:
    """List the datasets."""
    if dataset:
        print_rows(
            client.datasets.label_sets(find_dataset(client, dataset).id), "id name records created_at", json
        )
    else:
        print_rows(client.datasets.list(), "id name task recordings created_at", json)
