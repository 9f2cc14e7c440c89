"""The service, in this process or as `ecgdx serve`, with a real database, broker and file store."""

from contextlib import ExitStack
from functools import cache

import pytest
from fastapi.testclient import TestClient

from service.app import create_app
from service.backend import Backend
from service.jobs.runner import run_job
from service.settings import Settings
from service.startup import prepare
from tests.service.calls import wfdb_files
from tests.service.processes import ADMIN_KEY, Server, bearer
from tests.service.production import PROGRAMS, Production, as_settings
from tests.synthetic import synthetic_signal


@pytest.fixture(scope="session")
def production(lacking):
    """PostgreSQL, Redis and S3. `production.install()` gives the variables of a new install on them."""
    if not PROGRAMS.exists():
        lacking("PostgreSQL, Redis and SeaweedFS are not installed. Run `make servers`")
    with Production() as servers:
        yield servers


@pytest.fixture(scope="session", autouse=True)
def set_up(request):
    """With --production, each folder that a test serves from stands for an install on those servers."""
    if request.config.getoption("--production"):
        servers = request.getfixturevalue("production")
        Server.install = staticmethod(cache(lambda folder: servers.install()))


@pytest.fixture
def settings(tmp_path):
    """Override it to change a setting. `tmp_path / "imports"` is an allowed import root."""
    (tmp_path / "imports").mkdir()
    shared = as_settings(Server.install(tmp_path / "data"))
    return Settings(
        data_dir=tmp_path / "data", admin_key=ADMIN_KEY, import_roots=[tmp_path / "imports"], **shared
    )


@pytest.fixture
def backend(settings):
    backend = Backend(settings)
    prepare(backend)
    yield backend
    backend.close()


@pytest.fixture
def client(backend):
    """Sends the admin key."""
    with TestClient(create_app(backend), headers=bearer(ADMIN_KEY)) as client:
        yield client


@pytest.fixture
def key_with(client):
    """`client.get(..., headers=key_with("rules"))` calls with a new key, named after its roles."""

    def issue(*roles):
        return bearer(client.post("/v1/keys", json={"name": "+".join(roles), "roles": roles}).json()["key"])

    return issue


@pytest.fixture
def finish(backend, client):
    """`finish(response)` runs the job that a 202 announced, as a worker would, and returns the ended job."""

    def run(response):
        assert response.status_code == 202, response.text
        run_job(backend, response.json()["id"])
        return client.get(f"/v1/jobs/{response.json()['id']}").json()

    return run


@pytest.fixture
def serve(tmp_path):
    """`serve("--no-worker", ECGDX_LEASE_S="2")` starts `ecgdx serve` in `tmp_path`, on a free port."""
    with ExitStack() as servers:
        yield lambda *options, **env: servers.enter_context(Server(tmp_path, *options, **env))


@pytest.fixture
def server(serve):
    """A real server and its worker. `server.client` sends the admin key."""
    return serve()


@pytest.fixture
def recording(tmp_path):
    """The `files` of a request that diagnoses a made-up sinus rhythm of 70 beats a minute."""
    return wfdb_files(tmp_path, synthetic_signal())
