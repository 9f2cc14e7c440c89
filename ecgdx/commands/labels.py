"""`ecgdx labels`: see how recordings and label tables are read, and export or compare labels, offline."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ecgdx.commands import import_report
from ecgdx.commands.data import Data
from ecgdx.commands.groups import grouped
from ecgdx.commands.label_options import Labels, TableOptions
from ecgdx.commands.options import DataHints, Json, TaskName
from ecgdx.commands.terminal import print_json, progress_bar
from ml.tasks import Hints

if TYPE_CHECKING:
    from ml.datasets.local import LocalImport

app = Typer(help="Check, export and compare label tables, and report on a dataset.", no_args_is_help=True)

Table = Annotated[Path, Argument(help="A label table.")]
OptionalData = Annotated[Path | None, Option("--data", help="The recordings, to match the rows against.")]


@contextmanager
def _imported(data: Path, task: str, hints: Hints) -> Iterator[LocalImport]:
    from ml.datasets.local import LocalImport

    with TemporaryDirectory() as workdir:
        with progress_bar("Importing") as on_progress:
            local = LocalImport(data, task, hints, Path(workdir), on_progress)
        yield local


@app.command()
@grouped
def check(
    table: Table,
    *,
    options: TableOptions,
    json: Json = False,
) -> None:
    """A dry run: show how a table's columns and labels will be read. `report` also matches its rows."""
    from ml.datasets.local import read_label_table
    from ml.datasets.report import describe_table

    (print_json if json else import_report.print_labels)(describe_table(read_label_table(table, options)))


@app.command()
@grouped
def report(
    data: Data,
    labels: Labels = None,
    *,
    options: TableOptions,
    hints: DataHints,
    task: TaskName = "ecg",
    json: Json = False,
) -> None:
    """Import recordings as `train` would, and print the import report."""
    from ml.datasets.local import read_label_file

    content = read_label_file(labels, options)
    with _imported(data, task, hints) as local:
        (print_json if json else import_report.print_report)(
            local.report(local.find_labels(content, options))
        )


@app.command()
@grouped
def export(
    source: Annotated[Path, Argument(help="A label table, or a folder or an archive of recordings.")],
    labels: Labels = None,
    *,
    options: TableOptions,
    hints: DataHints,
    task: TaskName = "ecg",
) -> None:
    """Print the labels as CSV with a 0/1/? column for each. With recordings, also the splits of training."""
    from ml.datasets.archives import is_archive
    from ml.datasets.local import read_label_file, read_label_table
    from ml.datasets.splits import split_records
    from ml.labels.storage import export_csv

    if labels or source.is_dir() or is_archive(source.name):
        content = read_label_file(labels, options)
        with _imported(source, task, hints) as local:
            label_set = local.label(content, options).label_set
            lines = export_csv(label_set, split_records(local.dataset, label_set))
    else:
        label_set = read_label_table(source, options).label_set
        lines = export_csv(label_set, label_set.splits)
    sys.stdout.buffer.writelines(line.encode() for line in lines)


@app.command()
@grouped
def compare(
    first: Table,
    second: Table,
    data: OptionalData = None,
    *,
    options: TableOptions,
    hints: DataHints,
    task: TaskName = "ecg",
    json: Json = False,
) -> None:
    """Show where two tables disagree. Without --data, they must spell the recordings' names alike."""
    from ml.datasets.local import read_label_file, read_label_table
    from ml.labels import comparison

    if data:
        contents = [read_label_file(table, options) for table in (first, second)]
        with _imported(data, task, hints) as local:
            one, other = (local.label(content, options) for content in contents)
    else:
        one, other = (read_label_table(table, options) for table in (first, second))
    (print_json if json else import_report.print_comparison)(
        comparison.compare(one.label_set, other.label_set)
    )
