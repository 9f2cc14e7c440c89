import pytest

import ecgdx
from tests.service.processes import ADMIN_KEY, Server


@pytest.fixture(autouse=True)
def journals(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/ecgdx/uploads"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server(folder, ECGDX_IMPORT_ROOTS=str(folder / "imports")) as server:
        yield server


@pytest.fixture
def client(server):
    with ecgdx.Client(server.url, ADMIN_KEY) as client:
        yield client
