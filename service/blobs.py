"""Stored files, by key, in a local folder or in S3."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import fsspec
from fsspec.implementations.local import LocalFileSystem

CHUNK_BYTES = 2**20
# s3fs keeps a block of each open file in memory, and S3 takes 10,000 of them for one object.
S3_OPTIONS = {"use_listings_cache": False, "default_block_size": 8 * 2**20}


def is_disk_full(error: BaseException) -> bool:
    causes = (error, getattr(error, "orig", None))  # SQLAlchemy wraps its driver's error
    return any(
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
        for cause in causes
    )


def is_unreachable(error: BaseException) -> bool:
    """Whether S3 failed to answer. s3fs turns its answers into OSErrors, and lets any other error through."""
    if answer := getattr(error.__cause__, "response", None):
        return isinstance(answer, dict) and answer.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
    libraries = {kind.__module__.partition(".")[0] for kind in type(error).__mro__}
    return isinstance(error, ConnectionError | TimeoutError) or bool(libraries & {"botocore", "aiohttp"})


class Blobs:
    """Keys are POSIX paths made by the service, never by a user."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        # Or botocore, given no key, would ask the cloud's metadata address for one.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        self.fs, root = fsspec.url_to_fs(url, **(S3_OPTIONS | options))
        self.root = root.rstrip("/")
        self.is_local = isinstance(self.fs, LocalFileSystem)

    def prepare(self) -> None:
        """Make the folder or the bucket, if it is missing."""
        self.fs.makedirs(self.root, exist_ok=True)

    def path(self, key: str) -> str:
        """Where `key` is on `fs`, for code that takes an fsspec file system."""
        return f"{self.root}/{key}"

    def open(self, key: str) -> IO[bytes]:
        return cast(IO[bytes], self.fs.open(self.path(key), "rb"))

    @contextmanager
    def create(self, key: str) -> Iterator[IO[bytes]]:
        """A reader gets the old content or the new, even if this process is killed."""
        with _create_file(Path(self.path(key))) if self.is_local else self._create_object(key) as file:
            yield file

    @contextmanager
    def _create_object(self, key: str) -> Iterator[IO[bytes]]:
        file = self.fs.open(self.path(key), "wb")
        try:
            yield file
        except BaseException:
            file.closed = True  # closing it, as the garbage collector would, stores the half that is written
            file.discard()
            raise
        file.close()

    def read(self, key: str) -> bytes:
        return cast(bytes, self.fs.cat_file(self.path(key)))

    def write(self, key: str, content: bytes | IO[bytes]) -> None:
        with self.create(key) as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                shutil.copyfileobj(content, file, CHUNK_BYTES)

    def chunks(self, key: str) -> Iterator[bytes]:
        with self.open(key) as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    def download(self, key: str, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(self.chunks(key))

    def names(self, key: str) -> list[str]:
        """What lies directly under `key`."""
        try:
            return sorted(path.rpartition("/")[2] for path in self.fs.ls(self.path(key), detail=False))
        except FileNotFoundError:
            return []

    def keys(self, key: str) -> list[str]:
        """Every file under `key`, at any depth."""
        found = set(self.fs.find(self.path(key))) - {
            self.path(key)
        }  # SeaweedFS shows an empty folder as a file
        return sorted(path.removeprefix(f"{self.root}/") for path in found)

    def delete(self, key: str) -> None:
        """Remove `key` and everything under it, if it is there. Several processes may do so at once."""
        if not self.is_local:
            self._abort_uploads(key)
        # S3 reports the objects that it did not delete in a 200, which s3fs does not read.
        for _ in range(5):
            with suppress(FileNotFoundError):
                self.fs.rm(self.path(key), recursive=True)
            if not self.keys(key):
                return
        raise OSError(errno.EIO, f"{key} could not be deleted")

    def _abort_uploads(self, key: str) -> None:
        """S3 keeps the parts that a killed process sent, and no listing of objects shows them."""
        bucket, prefix, _ = self.fs.split_path(self.path(key))
        for upload in self.fs.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=f"{prefix}/").get(
            "Uploads", ()
        ):
            with suppress(FileNotFoundError):
                self.fs.abort_mpu(bucket, upload["Key"], upload["UploadId"])


@contextmanager
def _create_file(path: Path) -> Iterator[IO[bytes]]:
    """It is on the disk, not just in its cache, before a row can point to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(8)}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
