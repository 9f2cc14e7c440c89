"""Unpacking zip and tar archives into a folder, within limits that are checked before anything is written."""

import bz2
import errno
import filecmp
import gzip
import lzma
import posixpath
import re
import shutil
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from compression import zstd
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from ml.datasets.clues import shown
from ml.errors import InputError, Notice
from ml.files import MAX_FILE_BYTES

MAX_ENTRIES = 2_000_000
MAX_UNPACKED_BYTES = 256 * 2**30
MAX_RATIO = 200
"""Of unpacked to packed size. Signals compress about threefold, and as text about tenfold."""
ANY_RATIO_BYTES = 2**30

_CHUNK_BYTES = 2**20
_ENTRY_BYTES = 4096  # An empty file takes room on disk too.
_EXTENDED_HEADERS = b"LKxgX"  # GNU's long names and links, and the kinds of pax header
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7": lzma.open,
    b"BZ": bz2.open,
    b"(\xb5": zstd.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)
_CLUTTER = re.compile(r"(^|/)(__MACOSX(/|$)|\.[^/]|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def is_archive(name: str) -> bool:
    return bool(re.search(r"\.(zip|tar|tar\.(gz|xz|bz2|zst)|tgz|txz|tbz2?)$", name, re.IGNORECASE))


def is_clutter(name: str) -> bool:
    """Whether macOS, Windows or a version control system put this file there."""
    return bool(_CLUTTER.search(name))


def relative_path(name: str) -> str:
    """A name from an archive or an upload as a POSIX path that stays inside its folder."""
    text = unicodedata.normalize("NFC", name.encode(errors="replace").decode()).replace("\\", "/")
    path = posixpath.normpath(text)
    if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", path) or "\0" in path:
        raise InputError(
            "unsafe_path",
            f"The entry {shown(text[:200])!r} points outside its archive or upload. "
            "Pack the files with relative paths.",
        )
    return path


class Unpacker:
    """Gathers files and archives into one folder. What it must leave out is in `refused`."""

    def __init__(self, folder: Path, on_progress: Callable[[float], None] = lambda fraction: None) -> None:
        self.folder = folder
        self.refused: list[tuple[str, Notice]] = []
        self._on_progress = on_progress
        self._entries = self._unpacked_bytes = self._packed_bytes = 0

    def open(self, path: Path) -> Path:
        """The folder to import for a path: itself, or where the archive that it names was unpacked.

        A folder of nothing but archives is a dataset that was published in parts.
        """
        if path.is_dir():
            archives = sorted(entry for entry in path.glob("*") if not is_clutter(entry.name))
            if not archives or not all(_is_archive_file(own) and not own.is_symlink() for own in archives):
                return path
        elif _is_archive_file(path):
            archives = [path]
        else:
            raise InputError("not_a_dataset", f"{path} is not a folder, or a zip or tar archive.")
        for archive in archives:
            try:
                file = archive.open("rb")
            except OSError as error:
                raise InputError(
                    "unreadable_file", f"{archive} cannot be opened: {error.strerror}."
                ) from None
            with file:
                self.add(archive.name, file)
        return self.folder

    def add(self, name: str, file: IO[bytes]) -> None:
        """Take a seekable file, which is unpacked if its name is an archive's."""
        self.folder.mkdir(parents=True, exist_ok=True)
        size = file.seek(0, 2)
        file.seek(0)
        self._packed_bytes += size
        if not is_archive(name):
            self._count(size)
            self._write(relative_path(name), size, lambda: file)
            return
        magic = file.read(2)
        file.seek(0)
        try:
            if magic == b"PK" and name.lower().endswith(".zip"):
                self._add_zip(name, file)
            else:
                stream = _DECOMPRESSORS[magic](file) if magic in _DECOMPRESSORS else file
                self._add_tar(stream, lambda: self._on_progress(file.tell() / size))
        except InputError:
            raise
        except _DAMAGE as error:
            _raise_if_disk_is_full(error)
            raise InputError(
                "corrupt_archive",
                f"{shown(name)} is damaged, cut short, or not a zip or tar archive. Pack it again.",
            ) from None

    def _add_zip(self, name: str, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file) as archive:
            entries = [(relative_path(_zip_name(entry)), entry) for entry in archive.infolist()]
            for _, entry in entries:
                self._count(entry.file_size)
                if entry.flag_bits & 1:
                    raise InputError(
                        "encrypted_archive", f"{shown(name)} needs a password. Pack it without one."
                    )
            for done, (path, entry) in enumerate(entries):
                self._on_progress(done / len(entries))
                if stat.S_ISLNK(entry.external_attr >> 16):
                    with archive.open(entry) as target:
                        self._refuse_link(path, target.read(4096).decode(errors="replace"))
                elif not entry.filename.endswith(("/", "\\")):
                    self._write(path, entry.file_size, partial(archive.open, entry))

    def _add_tar(self, stream: IO[bytes], report: Callable[[], None]) -> None:
        with tarfile.open(fileobj=stream, mode="r:", tarinfo=_Entry) as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or tarfile remembers every entry
                report()
                path = relative_path(entry.name)
                self._count(entry.size)
                if entry.issym():
                    self._refuse_link(path, entry.linkname)
                elif entry.islnk() and (source := self.folder / relative_path(entry.linkname)).is_file():
                    self._count(source.stat().st_size)
                    self._write(path, source.stat().st_size, cast(Opener, partial(source.open, "rb")))
                elif entry.isfile():
                    self._write(path, entry.size, cast(Opener, partial(archive.extractfile, entry)))
            # tarfile takes a damaged or missing header for the end. A whole archive ends in zeros.
            stream.seek(archive.offset)
            if set(stream.read(_CHUNK_BYTES)[: tarfile.BLOCKSIZE]) != {0}:
                raise tarfile.ReadError

    def _count(self, size: int) -> None:
        self._entries += 1
        self._unpacked_bytes += max(size, _ENTRY_BYTES)
        allowed = min(max(MAX_RATIO * self._packed_bytes, ANY_RATIO_BYTES), MAX_UNPACKED_BYTES)
        if self._entries > MAX_ENTRIES or self._unpacked_bytes > allowed:
            raise InputError(
                "archive_too_large",
                f"The limits are {MAX_ENTRIES:,} files, {MAX_UNPACKED_BYTES >> 30} GiB unpacked and, past "
                f"{ANY_RATIO_BYTES >> 30} GiB, {MAX_RATIO} times the packed size. Import in parts, "
                "or from a folder.",
            )

    def _refuse_link(self, path: str, target: str) -> None:
        relative_path(posixpath.join(posixpath.dirname(path), target))
        self.refused.append((path, Notice("link", "This is a link. Pack the file itself.")))

    def _write(self, path: str, size: int, source: Opener) -> None:
        if is_clutter(path):
            return
        if size > MAX_FILE_BYTES:
            message = f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB."
            self.refused.append((path, Notice("file_too_large", message)))
            return
        target, incoming = self.folder / path, self.folder / ".incoming"
        try:
            with source() as content, incoming.open("wb") as out:
                shutil.copyfileobj(content, out, _CHUNK_BYTES)
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                incoming.rename(target)
            elif not filecmp.cmp(incoming, target, shallow=False):
                message = (
                    "Two different files have this name, and the first was kept. "
                    "Upload the other with a prefix."
                )
                self.refused.append((path, Notice("name_taken", message)))
        except (*_DAMAGE, NotImplementedError, RecursionError) as error:
            _raise_if_disk_is_full(error)
            message = "The entry is damaged, or has a name or compression method that cannot be unpacked."
            self.refused.append((path, Notice("unreadable_entry", message)))


class _Entry(tarfile.TarInfo):
    """tarfile reads an extended header whole, however large it claims to be."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:  # the hook that tarfile gives subclasses
        if self.type in _EXTENDED_HEADERS and not 0 <= self.size <= 4 * _CHUNK_BYTES:
            raise tarfile.ReadError
        return super()._proc_member(archive)  # type: ignore[misc]


def _is_archive_file(path: Path) -> bool:
    return is_archive(path.name) and path.is_file()


def _zip_name(entry: zipfile.ZipInfo) -> str:
    if not entry.flag_bits & 0x800:  # macOS writes UTF-8 without setting this flag
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _raise_if_disk_is_full(error: Exception) -> None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        raise error
