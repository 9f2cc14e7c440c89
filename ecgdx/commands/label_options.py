"""The options of every command that takes a label table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ecgdx.commands.groups import Group
from ecgdx.commands.options import ModelSource
from ml.labels.options import LabelOptions

_PANEL = "Label table"
Labels = Annotated[Path | None, Option("--labels", metavar="CSV", help="A label table: CSV, TSV or xlsx.")]
LabelColumns = Annotated[
    list[str] | None,
    Option("--label-column", help="A column that holds labels. Repeatable.", rich_help_panel=_PANEL),
]
RecordColumn = Annotated[
    str | None,
    Option("--record-column", help="The column that names the recordings.", rich_help_panel=_PANEL),
]
Aliases = Annotated[
    Path | None,
    Option("--aliases", help="Your spellings and their labels: a table or JSON.", rich_help_panel=_PANEL),
]
NotAssessed = Annotated[
    list[str] | None,
    Option(
        "--not-assessed",
        metavar="[FOLDER=]LABELS",
        help="Labels that the source, or one folder of it, does not assess. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Only = Annotated[
    list[str] | None, Option("--only", metavar="LABELS", help="The labels to keep.", rich_help_panel=_PANEL)
]
Vocabulary = Annotated[
    str | None, Option("--vocabulary", help="challenge, ptb-xl, common or own.", rich_help_panel=_PANEL)
]


@dataclass(frozen=True)
class _Given:
    """Named as the HTTP API names them."""

    label_column: LabelColumns = None
    record_column: RecordColumn = None
    aliases: Aliases = None
    not_assessed: NotAssessed = None
    only: Only = None
    vocabulary: Vocabulary = None


GivenOptions = Annotated[_Given, Group(_Given)]


def _label_options(given: GivenOptions) -> LabelOptions:
    from ml.datasets.local import read_file

    aliases = read_file(given.aliases) if given.aliases else None
    return LabelOptions.parse(
        given.label_column, given.record_column, aliases, given.not_assessed, given.only, given.vocabulary
    )


@dataclass(frozen=True)
class _Known:
    model: ModelSource = "starter"
    labels: Labels = None
    label_column: LabelColumns = None

    def of_model(self) -> tuple[str, ...]:
        from ml.inference.model import open_model

        return tuple(open_model(self.model).labels)

    def all(self) -> tuple[str, ...]:
        from ml.datasets.local import read_label_table

        table = self.labels and read_label_table(self.labels, _label_options(_Given(self.label_column)))
        return (*self.of_model(), *(table.label_set.labels if table else ()))


TableOptions = Annotated[LabelOptions, Group(_label_options)]
KnownLabels = Annotated[_Known, Group(_Known)]
"""The labels that rules may name, beyond the vocabularies': a model's and a table's."""
