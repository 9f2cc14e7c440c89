"""Chromium on a real server, for the tests, the benchmark and the README's screenshot."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.processes import ADMIN_KEY

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
DESKTOP = {"width": 1440, "height": 900}
TABLET = {"width": 768, "height": 1024}
PATIENCE_MS = 90_000
BROWSER_TEST = [pytest.mark.embedded, pytest.mark.xdist_group("console")]
"""In one process, so that they share a server and what it has trained."""

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*OFFLINE, "--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


class Visitor:
    """One browser window. `faults` collects script errors, breaches of the policy, and calls elsewhere."""

    def __init__(self, browser, url, viewport=DESKTOP):
        self.url, self.faults = url, []
        self.context = browser.new_context(viewport=viewport)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = page = self.context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("console", self._logged)
        page.on("request", self._requested)

    def _logged(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.faults.append(f"asked for {request.url}")

    def sign_in(self, key=ADMIN_KEY, place=""):
        self.page.goto(f"{self.url}/#{place}")
        self.field("API key").fill(key)
        self.click("Sign in")
        self.button("Sign out").wait_for()
        return self.settle()

    def open(self, place):
        """Go to a page, and wait until it is drawn."""
        self.page.evaluate(
            """place => new Promise(done => {
                addEventListener("hashchange", () => done(), {once: true});
                if (location.hash === "#" + place) dispatchEvent(new Event("hashchange"));
                else location.hash = place;
            })""",
            place,
        )
        return self.settle()

    def settle(self):
        expect(self.page.locator("[aria-busy]")).to_have_count(0)
        return self

    @property
    def front(self):
        """The dialog, if one is open."""
        dialog = self.page.locator("dialog[open]")
        return dialog if dialog.count() else self.page

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=True).or_(
            self.front.get_by_role("link", name=name, exact=True)
        )

    def click(self, name):
        self.button(name).first.click()

    def field(self, label):
        return self.front.get_by_label(label, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.settle()

    def choose(self, files, button="Choose files"):
        with self.page.expect_file_chooser() as chooser:
            self.click(button)
        chooser.value.set_files(files)

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()
        return self
