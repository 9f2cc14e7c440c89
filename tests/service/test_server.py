"""`ecgdx serve` and `ecgdx worker` as processes."""

import json
import os
import signal
import socket
import subprocess

import pytest

from tests.service.processes import ADMIN_KEY, Process, alive, bearer, until


def paste_curl(server):
    [line] = server.expect(r"curl .*")
    env = {"PATH": os.environ["PATH"]}
    return json.loads(subprocess.run(["sh", "-c", line], capture_output=True, check=True, env=env).stdout)


@pytest.mark.embedded
def test_a_first_run_a_second_and_a_way_back_in(serve, tmp_path):
    with serve("--no-worker", ECGDX_ADMIN_KEY="") as first:
        [key] = first.expect(r"Admin key: (\S+)")
        assert paste_curl(first)["recording"]["format"] == "dicom"
    with serve("--no-worker", ECGDX_ADMIN_KEY="") as second:
        assert "Admin key" not in second.output
        assert paste_curl(second)["model"] == "starter@1"
        assert second.client.get("/v1/keys", headers=bearer(key)).status_code == 200
        assert (
            second.client.get("/v1/keys", headers=bearer(*second.expect(r"Bearer (\w+)"))).status_code == 403
        )
        assert second.client.get("/v1/keys").status_code == 401
    third = serve("--no-worker")
    assert third.client.get("/v1/keys").status_code == 200
    assert ADMIN_KEY not in third.output


@pytest.mark.embedded
def test_an_install_with_a_shared_database_puts_no_key_in_its_log(serve, tmp_path):
    shared = {"ECGDX_DATABASE_URL": f"sqlite:///{tmp_path}/db", "ECGDX_STORAGE_URL": str(tmp_path / "files")}
    server = serve("--no-worker", ECGDX_SECRET="secret", **shared)
    assert server.client.get("/v1/keys").json()["total"] == 0
    assert "Bearer" not in server.output


@pytest.mark.embedded
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_worker_ends_with_the_server(server, number):
    [worker] = server.worker_pids()
    server.process.send_signal(number)
    if number == signal.SIGKILL:
        until(lambda: not alive(worker), 30)
    else:
        assert server.process.wait(30) == 0
        assert [path.name for path in server.data_dir.glob("ecgdx.db*")] == ["ecgdx.db"]
    assert not alive(worker)
    assert "Traceback" not in server.output


@pytest.mark.embedded
def test_a_busy_port_is_named_and_nothing_is_created(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with Process(tmp_path, "serve", "--port", port) as server:
            assert server.process.wait(60) == 1
    assert f"port {port}: Address already in use" in server.output
    assert not (tmp_path / "ecgdx-data").exists()


@pytest.mark.embedded
def test_a_worker_without_a_servers_data_says_so(tmp_path):
    with Process(tmp_path, "worker") as worker:
        assert worker.process.wait(60) == 1
    assert "--data-dir" in worker.output
