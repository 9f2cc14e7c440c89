"""`ecgdx remote`: driving a server. No other command sends anything anywhere."""

from typer import Typer

from ecgdx.commands.groups import grouped
from ecgdx.commands.remote import datasets, diagnoses, jobs, keys, training, versions

app = Typer(help="Drive the server at ECGDX_URL, with the key in ECGDX_KEY.", no_args_is_help=True)
for command in (
    diagnoses.diagnose,
    datasets.upload,
    datasets.datasets,
    training.train,
    training.evaluate,
    training.compare,
    training.audit,
    training.accept,
):
    app.command()(grouped(command))
for name, module_app in (
    ("jobs", jobs.app),
    ("models", versions.models),
    ("rules", versions.rules),
    ("keys", keys.app),
):
    app.add_typer(module_app, name=name)
