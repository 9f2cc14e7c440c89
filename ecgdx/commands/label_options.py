"""The options of every command that takes a label table."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ecgdx.commands.groups import Group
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


def label_options(
    columns: LabelColumns = None,
    record_column: RecordColumn = None,
    aliases: Aliases = None,
    not_assessed: NotAssessed = None,
    only: Only = None,
    vocabulary: Vocabulary = None,
) -> LabelOptions:
    from ml.datasets.local import read_file

    content = read_file(aliases) if aliases else None
    return LabelOptions.parse(columns, record_column, content, not_assessed, only, vocabulary)


TableOptions = Annotated[LabelOptions, Group(label_options)]
