import gzip
import io
import tarfile
import zipfile

import pytest

from ml.datasets import archives
from ml.datasets.archives import Unpacker
from ml.errors import InputError


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(entries, compression=""):
    """A string stands for a symbolic link, and a tuple for a hard link."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}") as archive:
        for name, content in entries.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type = tarfile.SYMTYPE if isinstance(content, str) else tarfile.LNKTYPE
                entry.linkname = "".join(content)
                archive.addfile(entry)
    return out.getvalue()


@pytest.fixture
def unpack(tmp_path):
    def run(*uploads):
        unpacker = Unpacker(tmp_path / "out")
        for name, content in uploads:
            unpacker.add(name, io.BytesIO(content))
        paths = (path for path in unpacker.folder.rglob("[!.]*") if path.is_file())
        files = {path.relative_to(unpacker.folder).as_posix(): path.read_bytes() for path in paths}
        return files, {name: notice.code for name, notice in unpacker.refused}

    return run


@pytest.mark.parametrize("kind", ["ZIP", "tar", "tar.gz", "tar.xz", "tar.bz2", "tar.zst"])
def test_archives_from_macos_and_windows(unpack, kind):
    entries = {
        "set\\deep\\a.hea": b"1",
        "./set/Mu\u0308ller.xml": b"2",
        "__MACOSX/set/._a.hea": b"x",
        "set/._a.hea": b"x",
        "set/Thumbs.db": b"x",
    }
    content = zipped(entries) if kind == "ZIP" else tarred(entries, kind[4:])
    assert unpack((f"a.{kind}", content)) == ({"set/deep/a.hea": b"1", "set/Müller.xml": b"2"}, {})


@pytest.mark.parametrize("name", ["../out.hea", "a/../../out.hea", "/out.hea", "..\\out.hea", "C:\\out.hea"])
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_entry_that_points_outside_refuses_the_archive(unpack, tmp_path, name, pack):
    with pytest.raises(InputError, match="points outside"):
        unpack(("a.zip" if pack is zipped else "a.tar", pack({name: b"1"})))
    assert [path.name for path in tmp_path.rglob("*")] == ["out"]


def test_links(unpack):
    files, refused = unpack(("a.tar", tarred({"a": b"1", "hard": ("a",), "soft": "a"})))
    assert (files, refused) == ({"a": b"1", "hard": b"1"}, {"soft": "link"})
    for target in ("../elsewhere", ("../elsewhere",)):
        with pytest.raises(InputError, match="points outside"):
            unpack(("b.tar", tarred({"link": target})))


def test_one_bad_entry_spares_the_rest(unpack):
    entries = {"bad": b"damaged here", "good": b"1", "good/under": b"2", "x" * 300: b"3"}
    files, refused = unpack(("a.zip", zipped(entries, zipfile.ZIP_STORED).replace(b"damaged", b"DAMAGED")))
    assert files == {"good": b"1"}
    assert refused == dict.fromkeys(["bad", "good/under", "x" * 300], "unreadable_entry")


def test_two_files_of_one_name(unpack):
    uploads = ("a.zip", zipped({"same": b"1", "other": b"1"})), ("same", b"1"), ("other", b"2")
    assert unpack(*uploads) == ({"same": b"1", "other": b"1"}, {"other": "name_taken"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zipped({"a": b"1"})[:-10]),
        ("a.zip", b""),
        ("a.tar", b"text"),
        ("a.tar", tarred({"a": b"1", "b": b"2"})[:1024]),
        ("a.tar", tarred({"a": b"1" * 2000})[:1024]),
        ("a.tar.gz", tarred({"a": bytes(range(256)) * 99}, "gz")[:-40]),
        ("a.tar.gz", tarred({"n" * 5_000_000: b""}, "gz")),
    ],
    ids=range(7),
)
def test_a_damaged_archive_is_refused_whole(unpack, name, content):
    with pytest.raises(InputError, match="damaged, cut short"):
        unpack((name, content))


def test_damage_that_only_the_checksum_shows_is_refused(unpack):
    content = gzip.compress(tarred({"a": b"a signal", "b": bytes(3_000_000)}), compresslevel=0)
    with pytest.raises(InputError, match="damaged"):
        unpack(("a.tgz", content.replace(b"a signal", b"A SIGNAL")))


def test_a_size_past_the_limit_is_refused_before_it_is_unpacked(unpack, tmp_path):
    entry = tarfile.TarInfo("zeros")
    entry.size = 2**31
    with pytest.raises(InputError, match="200 times"):
        unpack(("a.tar.gz", gzip.compress(entry.tobuf())))
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("limit", [{"MAX_ENTRIES": 2}, {"MAX_UNPACKED_BYTES": 10_000}])
def test_the_limits_count_over_all_of_an_uploads_archives(unpack, monkeypatch, limit):
    monkeypatch.setattr(archives, *limit.popitem())
    with pytest.raises(InputError, match="The limits are"):
        unpack(("a.zip", zipped({"a": b"", "b": b""})), ("b.tar", tarred({"c": b""})))
