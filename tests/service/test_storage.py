"""Settings, the data folder, transactions, stored files and migrations."""

import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from ml.errors import InputError
from service.backend import Backend
from service.database import Base, after_commit, after_rollback
from service.migrate import migrate
from service.rule_sets.tables import RuleSetVersion
from service.settings import Settings, load_settings
from service.startup import prepare
from service.versions.operations import add_version
from service.versions.tables import Activation, Head


def test_the_migrations_make_exactly_the_tables(client, backend):
    with backend.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_later_release_is_refused(backend):
    with backend.database.writer.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="later release"):
        migrate(backend.database)


def test_a_restart_changes_nothing(client, backend, settings):
    before = [client.get(url).json() for url in ("/v1/models", "/v1/rule-sets", "/v1/defaults")]
    again = Backend(settings)
    prepare(again)
    again.close()
    assert again.secret == backend.secret
    assert [client.get(url).json() for url in ("/v1/models", "/v1/rule-sets", "/v1/defaults")] == before


@pytest.mark.parametrize("name", ["open", "ward [7] ?50% #1 é"])
def test_the_data_is_private_and_stays_in_any_folder_that_it_is_given(tmp_path, name):
    (tmp_path / name).mkdir(mode=0o755)
    backend = Backend(Settings(data_dir=tmp_path / name))
    prepare(backend)
    backend.broker.ring("job", "cpu")
    backend.broker.prune()
    backend.blobs.write("a/b", b"content")
    backend.blobs.download("a/b", backend.cache_dir / "b")
    assert (backend.cache_dir / "b").read_bytes() == b"content"
    assert backend.blobs.names("a") == ["b"]
    backend.blobs.delete("a")
    assert backend.blobs.names("a") == []
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / name).iterdir()} == {0o600, 0o700}
    backend.close()


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("ECGDX_LEASE_S", "soon", "ECGDX_LEASE_S"),
        ("ECGDX_STORAGE_OPTIONS", "key=1", "storage_options"),
        ("ECGDX_DATABASE_URL", "postgres://db/ecgdx", "ECGDX_SECRET"),
        ("ECGDX_DATABASE_URL", "mysql://db/ecgdx", "must start with postgresql://"),
        ("ECGDX_STORAGE_URL", "bucket/ecgdx", "must start with s3://"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=cause):
        load_settings()


def test_import_roots_are_listed_like_a_path(monkeypatch, tmp_path):
    monkeypatch.setenv("ECGDX_IMPORT_ROOTS", f"{tmp_path}/a:{tmp_path}/b/../c")
    assert load_settings().import_roots == (tmp_path / "a", tmp_path / "c")


def test_a_file_is_stored_whole_or_not_at_all_and_deleted_by_its_folder(backend):
    blobs, large = backend.blobs, bytes(range(256)) * 40_000  # two parts in S3
    blobs.write("a/one", b"1")
    blobs.write("a/one", large)
    blobs.write("ab/two", b"")
    with suppress(KeyError), blobs.create("a/one") as file:
        file.write(large[::-1])
        raise KeyError
    assert (blobs.names("a"), b"".join(blobs.chunks("a/one")) == large) == (["one"], True)
    blobs.delete("a")
    blobs.delete("a")
    assert (blobs.keys("a"), blobs.read("ab/two")) == ([], b"")


def test_a_transaction_is_whole_and_its_actions_follow_its_outcome(backend):
    events = []

    def add(*rows):
        with backend.database.write() as session:
            after_commit(session, lambda: events.append("committed"))
            after_rollback(session, lambda: events.append("rolled back"))
            session.add_all(rows)

    def head(name):
        return Head(kind="thing", name=name, active_version=1, latest_version=1)

    add(head("kept"))
    with pytest.raises(IntegrityError, match=r"(?i)foreign key"):
        add(head("lost"), Activation(kind="thing", name="unknown", version=1, author="test"))
    with backend.database.read() as session:
        assert session.scalars(select(Head.name).filter_by(kind="thing")).all() == ["kept"]
    assert events == ["committed", "rolled back"]


def test_a_writer_does_not_hold_up_a_reader(backend):
    with backend.database.write() as writer, backend.database.read() as reader:
        writer.add(Head(kind="thing", name="new", active_version=1, latest_version=1))
        writer.flush()
        assert reader.scalar(select(func.count()).where(Head.kind == "thing")) == 0


def test_versions_added_at_once_get_a_number_each(backend):
    def add(_):
        with backend.database.write() as session:
            return add_version(session, RuleSetVersion(name="mine", text="", author="test")).version

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(add, range(24))) == list(range(1, 25))
