"""One real server and worker for all the browser tests, which so give what they make names of their own."""

import os

import pytest

from tests.service.console.browser import CHROMIUM, Visitor, chromium
from tests.service.console.stock import stock
from tests.service.processes import Server


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    if not CHROMIUM:
        (pytest.fail if os.environ.get("ECGDX_TEST_NO_SKIP") else pytest.skip)("Chromium is not on PATH")
    return tmp_path_factory.mktemp("console")


@pytest.fixture(scope="session")
def server(folder):
    with Server(folder, ECGDX_IMPORT_ROOTS=str(folder)) as server:
        yield server


@pytest.fixture(scope="session")
def stocked(server, folder):
    return stock(server, folder)


@pytest.fixture(scope="module")
def browser(server):
    """Not for the session: while Playwright runs, no other test in its process can start an event loop."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser, server):
    visitor = Visitor(browser, server.url)
    yield visitor
    visitor.context.close()
    assert visitor.faults == []


@pytest.fixture
def admin(visitor):
    return visitor.sign_in()
