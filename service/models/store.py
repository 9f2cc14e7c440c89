"""Bundles in the file store, and this machine's copies of them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_jsonable_python
from sqlalchemy import select
from sqlalchemy.orm import Session

from ml.inference.bundle import BUNDLE_FILES, STARTER, read_card
from ml.inference.card import Card
from ml.inference.model import Model
from service.backend import Backend
from service.database import lock, may_have_committed, new_id
from service.models.tables import ModelVersion
from service.versions.operations import add_version

STARTER_NAME = "starter"


@dataclass(frozen=True)
class StoredBundle:
    key: str
    card: Card


def store_bundle(backend: Backend, folder: Path, key: str) -> StoredBundle:
    for name in BUNDLE_FILES:
        with (folder / name).open("rb") as file:
            backend.blobs.write(f"{key}/{name}", file)
    return StoredBundle(key, read_card(folder))


@contextmanager
def storing_bundle(backend: Backend, folder: Path) -> Iterator[StoredBundle]:
    """For a bundle that no job made. Its files are deleted again if the block fails."""
    key = f"bundles/{new_id()}"
    try:
        yield store_bundle(backend, folder, key)
    except BaseException as error:
        if not may_have_committed(error):
            backend.blobs.delete(key)
        raise


def add_model(
    session: Session, bundle: StoredBundle, name: str, author: str, note: str = "", job: str | None = None
) -> ModelVersion:
    card = to_jsonable_python(bundle.card)
    row = ModelVersion(name=name, author=author, note=note, job=job, bundle=bundle.key, card=card)
    row.task = bundle.card.task
    return add_version(session, row)


def register_starter(backend: Backend) -> None:
    """Copied, so that no upgrade changes `starter@1`: a new starter is a new version, to be promoted."""
    digest = hashlib.sha256(b"".join((STARTER / name).read_bytes() for name in BUNDLE_FILES))
    key = f"bundles/{digest.hexdigest()[:32]}"
    registered = select(ModelVersion.name).filter_by(bundle=key).limit(1)
    with backend.database.read() as session:
        if session.scalar(registered):
            return
    bundle = store_bundle(backend, STARTER, key)
    with backend.database.write() as session:
        lock(session, "startup")
        if not session.scalar(registered):
            add_model(session, bundle, STARTER_NAME, "ecgdx", "Shipped with ecgdx.")


def bundle_folder(backend: Backend, row: ModelVersion) -> Path:
    """A local copy, fetched on first use. A bundle never changes, so it is never stale."""
    folder = backend.cache_dir / "bundles" / row.bundle.replace("/", "-")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "bundle")
            draft.mkdir()
            for name in BUNDLE_FILES:
                backend.blobs.download(f"{row.bundle}/{name}", draft / name)
            with suppress(OSError):  # another process got there first
                draft.rename(folder)
    return folder


def load_model(backend: Backend, row: ModelVersion) -> Model:
    return Model(bundle_folder(backend, row), row.reference, backend.settings.inference_threads)
