"""`ecgdx remote diagnose`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ecgdx.client.errors import Unreachable
from ecgdx.commands.options import Json, StatedFacts
from ecgdx.commands.recordings import Files, print_results
from ecgdx.commands.remote.session import ModelName, Remote, RulesName
from ecgdx.commands.reports import Reports
from ml.errors import InputError
from ml.tasks import get_task


def diagnose(
    files: Files,
    stated: StatedFacts,
    reports: Reports,
    client: Remote,
    model: ModelName = None,
    rules: RulesName = None,
    keep: Annotated[bool, Option("--keep", help="Store each diagnosis on the server.")] = False,
    json: Json = False,
) -> None:
    """Diagnose recordings on the server. A refused file does not stop the rest."""
    from ml.datasets.folders import find_paths
    from ml.inference.diagnosis import result_fields

    reports.check(files)
    task = get_task(client.models.get(model).task if model else "ecg")

    def results() -> Iterator[tuple[Path, Mapping[str, Any]]]:
        found, unreadable = find_paths(task, files)
        for path in found:
            try:
                diagnosis = client.diagnose(
                    path, model=model, rule_set=rules, reference=reports.reference, keep=keep, **stated
                )
            except InputError as error:
                if isinstance(error, Unreachable) or getattr(error, "status", 422) not in (413, 422):
                    raise  # It is not this file's fault, and would befall the next one too.
                if error.code != "not_a_recording" or path in files:
                    yield path, result_fields(error.notice)
            else:
                yield path, result_fields(diagnosis) | reports.write(diagnosis, path, files, stated)
        yield from ((path, result_fields(notice)) for path, notice in unreadable)

    print_results(results(), json)
