"""docker-compose.yml, as `docker-compose config` reads it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from service.settings import load_settings
from tests.service.production import PROGRAMS

pytestmark = pytest.mark.embedded
ROOT = Path(__file__).parents[2]


@pytest.fixture
def project(tmp_path, lacking):
    if not PROGRAMS.exists():
        lacking("docker-compose is not installed. Run `make servers`")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    shutil.copytree(ROOT / "docker", tmp_path / "docker")
    subprocess.run([tmp_path / "docker" / "write-env"], check=True, capture_output=True)
    return tmp_path


def config(project):
    command = [PROGRAMS / "docker-compose", "--profile", "gpu", "config", "--format", "json"]
    return subprocess.run(command, cwd=project, env={"HOME": str(project)}, capture_output=True, text=True)


def test_no_password_has_a_default_and_none_is_ever_replaced(project):
    lines = (project / ".env").read_text().splitlines()
    assert subprocess.run([project / "docker" / "write-env"], capture_output=True).returncode
    assert (project / ".env").read_text().splitlines() == lines
    assert len({line.partition("=")[2] for line in lines}) == 5
    for missing in lines:
        (project / ".env").write_text("\n".join(line for line in lines if line != missing))
        assert f"{missing.partition('=')[0]} is missing" in config(project).stderr


def test_nothing_runs_as_root_and_only_the_api_is_published_and_only_to_this_machine(project):
    services = json.loads(config(project).stdout)["services"]
    stages = dict(re.findall(r"AS (\S+)\n((?:.+\n)+)", (project / "docker" / "Dockerfile").read_text()))
    for service in services.values():
        built = service.get("build") and re.findall(r"USER (\S+)", stages[service["build"]["target"]])[-1]
        assert (built or service["user"]) not in ("root", "0")
    published = [(name, port["host_ip"]) for name, own in services.items() for port in own.get("ports", ())]
    assert published == [("api", "127.0.0.1")]


def test_the_service_accepts_the_settings_that_the_file_gives_it(project, monkeypatch):
    for name, value in json.loads(config(project).stdout)["services"]["api"]["environment"].items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (settings.storage_url, settings.database_url.partition("@")[2]) == ("s3://ecgdx", "postgres/ecgdx")
