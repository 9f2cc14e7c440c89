"""Fixtures for real data, and settings that every test shares."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--production", action="store_true", help="run the service on PostgreSQL, Redis and S3")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--production"):
        items[:] = [item for item in items if not item.get_closest_marker("embedded")]


@pytest.fixture(scope="session")
def lacking():
    """`lacking(reason)` skips a test that this machine cannot run. In CI it fails."""
    return pytest.fail if os.environ.get("ECGDX_TEST_NO_SKIP") else pytest.skip


@pytest.fixture(scope="session")
def packed_data(lacking):
    """The folder of packed public data, with `formats/`, `challenge/` and the `unpack` script."""
    folder = os.environ.get("ECGDX_TEST_DATA")
    if not folder:
        lacking("ECGDX_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def unpacked(packed_data, pytestconfig):
    """`unpacked("cinc")` is that set's folder, in its publisher's layout."""
    root = Path(os.environ.get("ECGDX_TEST_UNPACKED") or pytestconfig.cache.mkdir("data"))

    def unpack(name):
        with FileLock(root / ".lock"):
            subprocess.run(
                [sys.executable, packed_data / "unpack", root, name], check=True, capture_output=True
            )
        return root / name

    return unpack
