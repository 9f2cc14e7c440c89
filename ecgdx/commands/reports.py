"""The options that make `diagnose` write a report of each recording."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from ecgdx.commands.groups import Group
from ecgdx.local import Stated, read
from ml.ecg.report import SUFFIXES, Format, report
from ml.errors import InputError

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis


@dataclass(frozen=True)
class _Reports:
    format: Annotated[Format | None, Option("--report", help="Also write a report of each recording.")] = None
    folder: Annotated[Path, Option("--out", metavar="FOLDER", help="Where reports go.")] = Path("reports")
    reference: Annotated[str | None, Option(help="Your own id for one recording, shown in its report.")] = (
        None
    )

    def check(self, files: Sequence[Path]) -> None:
        if self.reference and (len(files) > 1 or files[0].is_dir()):
            raise BadParameter("It identifies one recording, so give one file.", param_hint="--reference")

    def write(
        self, diagnosis: Diagnosis, path: Path, files: Sequence[Path], stated: Stated
    ) -> dict[str, str]:
        """Returns the member `report`, if one was asked for. No two of a run's recordings share its path."""
        if not self.format:
            return {}
        given = [os.path.abspath(file if file.is_dir() else file.parent) for file in files]  # noqa: PTH100
        target = self.folder / (os.path.relpath(path, os.path.commonpath(given)) + SUFFIXES[self.format])
        content = report(diagnosis, read(path, **stated), self.format)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        except OSError as error:
            raise InputError("unwritable_file", f"{target} cannot be written: {error.strerror}.") from None
        return {"report": str(target)}


Reports = Annotated[_Reports, Group(_Reports)]
