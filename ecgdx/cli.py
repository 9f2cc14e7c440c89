"""The `ecgdx` command."""

import sys

from typer import Typer

from ecgdx.commands import audit, experiment, labels, models, recordings, remote, rules, server
from ecgdx.commands.terminal import err
from ml.errors import InputError

# Tracebacks show no local variables, which may hold a patient's data.
app = Typer(
    help="Train ECG classifiers on imperfect labels, and make diagnoses that obey cardiology rules.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    server.serve,
    server.worker,
    server.migrate,
    server.backup,
    server.restore,
    recordings.inspect,
    recordings.diagnose,
    models.train,
    models.evaluate,
    experiment.experiment,
    audit.audit,
    audit.accept,
):
    app.command()(command)
app.add_typer(labels.app, name="labels")
app.add_typer(rules.app, name="rules")
app.add_typer(remote.app, name="remote")


def main() -> None:
    try:
        app()
    except InputError as error:
        err.print(f"Error: {error.message}", style="red")
        sys.exit(1)
