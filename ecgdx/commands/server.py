"""The commands that run and look after the service."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from service.backend import Backend
    from service.backups.layout import Manifest

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where the service keeps its data.", show_default="ECGDX_DATA_DIR, or ./ecgdx-data"),
]


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    data_dir: DataDir = None,
    worker: Annotated[bool, typer.Option(help="Also run one worker, for imports and training.")] = True,
) -> None:
    """Run the HTTP API and one worker."""
    from service.server import run_server
    from service.settings import load_settings

    run_server(load_settings(data_dir), host, port, worker)


def worker(
    queues: Annotated[
        str, typer.Option(help="gpu has the jobs that run a model, cpu the imports.")
    ] = "gpu,cpu",
    data_dir: DataDir = None,
) -> None:
    """Run a worker alone."""
    from service.settings import load_settings
    from service.worker import run_worker

    run_worker(load_settings(data_dir), [queue.strip() for queue in queues.split(",")])


def migrate(data_dir: DataDir = None) -> None:
    """Bring the service's database up to this release. `serve` does so by itself."""
    from service.startup import prepare

    with _backend(data_dir) as backend:
        prepare(backend)
    print("The database is up to date.")


def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")], data_dir: DataDir = None) -> None:
    """Copy the service's database and files, even while it runs."""
    from service.backups.saving import back_up

    with _backend(data_dir) as backend:
        _report(f"Backed up to {folder}", back_up(backend, folder))


def restore(
    folder: Annotated[Path, typer.Argument(help="What `ecgdx backup` made.")], data_dir: DataDir = None
) -> None:
    """Load a backup into a new data folder, or into an empty PostgreSQL database and S3."""
    from service.backups import restoring

    with _backend(data_dir) as backend:
        _report(f"Restored {folder}", restoring.restore(backend, folder))


def _backend(data_dir: Path | None) -> closing[Backend]:
    from service.backend import Backend
    from service.settings import load_settings

    backend = Backend(load_settings(data_dir))
    backend.reach()
    return closing(backend)


def _report(done: str, manifest: Manifest) -> None:
    print(f"{done}: {len(manifest.sha256)} files, as of {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC.")
    if manifest.unfinished_jobs:
        print(f"Unfinished jobs, to submit again after a restore: {manifest.unfinished_jobs}")
