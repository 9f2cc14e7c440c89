"""The recordings and labels that a command works on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from ecgdx.commands import import_report
from ecgdx.commands.groups import Group
from ecgdx.commands.label_options import Labels, TableOptions
from ecgdx.commands.options import DataHints
from ecgdx.commands.terminal import err, progress_bar

if TYPE_CHECKING:
    from ml.datasets.dataset import Dataset
    from ml.labels.label_set import LabelSet

Data = Annotated[Path, Argument(help="A folder or an archive of recordings.")]


@dataclass(frozen=True)
class _Labelled:
    data: Data
    options: TableOptions
    hints: DataHints
    labels: Labels = None

    @contextmanager
    def opened(self, task: str) -> Iterator[tuple[Dataset, LabelSet, Path]]:
        """Imported into a temporary folder, which is the last of the three."""
        from ml.datasets.local import open_local

        with TemporaryDirectory(prefix="ecgdx-") as workdir:
            with progress_bar("Importing") as on_progress:
                dataset, label_set, report = open_local(
                    self.data, self.labels, task, self.hints, Path(workdir), self.options, on_progress
                )
            import_report.print_summary(report, err)
            yield dataset, label_set, Path(workdir)


LabelledData = Annotated[_Labelled, Group(_Labelled)]
