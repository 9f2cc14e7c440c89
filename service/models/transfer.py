"""Bundles as zip files: downloading one, and uploading one that was trained elsewhere."""

import os
import posixpath
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Annotated
from urllib.parse import quote
from zipfile import ZipFile

from fastapi import Form, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import Field

from ml.datasets.archives import is_clutter
from ml.errors import InputError
from ml.inference.bundle import BUNDLE_FILES, CARD
from service.backend import Backend
from service.blobs import CHUNK_BYTES, is_disk_full
from service.limits import SHORT_FIELDS
from service.models.schemas import ModelView
from service.models.store import add_model, storing_bundle
from service.models.tables import ModelVersion
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Body, Note
from service.versions.operations import resolve
from service.versions.schemas import Name
from service.warm_up import example_ecg

MAX_BUNDLE_MIB = 4096
MAX_CARD_MIB = 16
VETTING_S = 120

router = api_router("/models", "models")
_one_at_a_time = threading.Lock()


class NewModel(Body):
    file: UploadFile = Field(description="A zip of the folder that training wrote, or a downloaded bundle.")
    name: Name = Field(description="If it exists, this becomes its next version, and waits to be promoted.")
    note: Note = ""


@router.post(
    "",
    status_code=201,
    form_limits={"max_files": 1, "max_part_size": SHORT_FIELDS},
    openapi_extra=allow("train", body_mib=MAX_BUNDLE_MIB),
)
def upload_bundle(
    form: Annotated[NewModel, Form(media_type="multipart/form-data")], backend: TheBackend, author: Author
) -> ModelView:
    """Add a model. It is checked, and tried on an example, in a process of its own."""
    with _one_at_a_time, TemporaryDirectory(dir=backend.cache_dir) as scratch:
        folder = Path(scratch)
        _unzip(form.file.file, folder)
        _vet(folder)
        with storing_bundle(backend, folder) as bundle, backend.database.write() as session:
            return ModelView.model_validate(add_model(session, bundle, form.name, author, form.note))


@router.get("/{reference}/bundle", response_class=StreamingResponse, openapi_extra=allow("train"))
def download_bundle(reference: str, backend: TheBackend) -> StreamingResponse:
    """A zip of the bundle's files. Unpacked, it is what `ecgdx diagnose --model` takes."""
    with backend.database.read() as session:
        row = resolve(session, ModelVersion, reference)
    disposition = f'attachment; filename="{quote(row.name)}-{row.version}.zip"'
    chunks = _zip(backend, row.bundle)
    next(chunks)
    return StreamingResponse(chunks, 200, {"Content-Disposition": disposition}, "application/zip")


def _zip(backend: Backend, key: str) -> Iterator[bytes]:
    """The first chunk is empty. Take it before answering, while a failure can still be told."""
    with TemporaryFile(dir=backend.cache_dir) as file:
        with ZipFile(file, "w") as archive:
            for name in BUNDLE_FILES:
                with archive.open(name, "w", force_zip64=True) as entry:  # weights may pass 2 GiB
                    entry.writelines(backend.blobs.chunks(f"{key}/{name}"))
        yield b""
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def _unzip(file: IO[bytes], folder: Path) -> None:
    """Only the bundle's files are taken, and no path in the archive decides where they go."""
    try:
        with ZipFile(file) as archive:
            paths = [(entry.filename.replace("\\", "/"), entry) for entry in archive.infolist()]
            entries = [(posixpath.basename(path), entry) for path, entry in paths if not is_clutter(path)]
            room = MAX_BUNDLE_MIB * 2**20
            for name in BUNDLE_FILES:
                found = [entry for own, entry in entries if own == name]
                if len(found) != 1:
                    raise InputError(
                        "bad_bundle",
                        f"The zip must hold one bundle, but has {len(found)} files called {name}.",
                    )
                room -= found[0].file_size
                if room < 0 or (name == CARD and found[0].file_size > MAX_CARD_MIB * 2**20):
                    raise InputError(
                        "bundle_too_large",
                        f"Unpacked, a bundle may have {MAX_BUNDLE_MIB} MiB, and its card {MAX_CARD_MIB} MiB.",
                    )
                with archive.open(found[0]) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target, CHUNK_BYTES)
    except Exception as error:  # each compression method has errors of its own
        if isinstance(error, InputError) or is_disk_full(error):
            raise
        raise InputError("bad_bundle", "The file is not an intact zip. Zip the bundle's folder.") from None


def _vet(folder: Path) -> None:
    from PIL import Image

    Image.linear_gradient("L").save(picture := folder / "example.png")
    try:
        fault = subprocess.run(
            [sys.executable, "-P", "-m", "ml.inference.vetting", folder, example_ecg(), picture],
            capture_output=True,
            text=True,
            timeout=VETTING_S,
            check=True,
            env={name: value for name, value in os.environ.items() if not name.startswith(("ECGDX_", "AWS_"))}
            | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        ).stdout.strip()
    except subprocess.SubprocessError:
        fault = f"The model crashed on an example, or took more than {VETTING_S} s. Train it again."
    if fault:
        raise InputError("bad_bundle", fault)
