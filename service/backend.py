"""What the API and the workers share: the database, the stored files and the broker."""

import os
import secrets
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile

from sqlalchemy import URL
from sqlalchemy.exc import OperationalError

from ml.errors import InputError
from service.blobs import Blobs
from service.broker import Broker
from service.database import Database
from service.settings import Settings

DRIVERS = {"postgresql": "psycopg", "redis": "redis", "s3": "s3fs"}


def _require_drivers(settings: Settings) -> None:
    for url in filter(None, (settings.database_url, settings.broker_url, settings.storage_url)):
        if any(url.startswith(scheme) and not find_spec(module) for scheme, module in DRIVERS.items()):
            raise InputError(
                "driver_not_installed",
                "PostgreSQL, Redis and S3 need the `production` extra. "
                "In a clone of ecgdx, run: pip install '.[production]'",
            )


class Backend:
    """Whatever has no URL in the settings lives in the data folder, readable by this user alone."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.secret_file = settings.data_dir / "secret"
        _require_drivers(settings)
        try:
            if not settings.data_dir.exists():
                settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
                (settings.data_dir / ".gitignore").write_text("*\n")
            self.cache_dir = self._folder("cache")
            """This machine's own, and disposable."""
            self.database = Database(settings.database_url or self._sqlite("ecgdx.db"), 2 * settings.lease_s)
            self.broker = Broker(settings.broker_url or f"sqla+{self._sqlite('broker.db')}")
            self.blobs = Blobs(settings.storage_url or str(self._folder("files")), settings.storage_options)
            self.secret = (settings.secret.get_secret_value() if settings.secret else self._secret()).encode()
            """The key of patients' hashes."""
        except OSError as error:
            raise InputError(
                "unusable_data_dir",
                f"{settings.data_dir} cannot hold the data: {error.strerror}. Choose another --data-dir.",
            ) from None

    def reach(self) -> None:
        """Say which setting leads nowhere. The broker may be down: jobs run without it."""
        try:
            self.database.engine.connect().close()
        except OperationalError as error:
            cause = str(error.orig).splitlines()[0]
            raise InputError(
                "database_unavailable", f"The database cannot be opened: {cause}. Check ECGDX_DATABASE_URL."
            ) from None
        try:
            self.blobs.prepare()
        except Exception as error:
            raise InputError(
                "storage_unavailable",
                f"The file store cannot be opened: {error}. Check ECGDX_STORAGE_URL and the AWS_* variables.",
            ) from None

    def close(self) -> None:
        self.broker.close()
        self.database.engine.dispose()

    def _folder(self, name: str) -> Path:
        path = self.settings.data_dir / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path

    def _sqlite(self, name: str) -> str:
        path = self.settings.data_dir / name
        if not path.exists():
            path.touch(mode=0o600)
        return URL.create("sqlite", database=str(path)).render_as_string()

    def _secret(self) -> str:
        path = self.secret_file
        if not path.exists():
            # A link appears whole, and only one of two processes that start together can make it.
            with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                draft.write(secrets.token_hex(32))
                draft.flush()
                os.fsync(draft.fileno())
                path.hardlink_to(draft.name)
        return path.read_text().strip()
