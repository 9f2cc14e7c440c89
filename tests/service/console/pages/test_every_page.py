"""Each page and tab, full of names that are markup."""

from axe_playwright_python.sync_playwright import Axe

from tests.service.console.browser import BROWSER_TEST, DESKTOP, TABLET
from tests.service.console.stock import MARKUP, RECORD

pytestmark = BROWSER_TEST


def tour(visitor, stocked):
    """Stops at each view, with whether the markup must be on it."""
    dataset, jobs = f"/datasets/{stocked.dataset}?label_set={stocked.label_set}", stocked.jobs
    visitor.field("Model").select_option("marked@2")
    visitor.field("Rule set").select_option("marked@2")
    visitor.choose([path for path in stocked.files if "r00005" in path.name])
    yield visitor.sees(f"{RECORD}.hea").sees(f"{MARKUP}rule"), True
    visitor.open("/rules/marked").field("Labels of").select_option("marked@1")
    yield visitor.settle(), True
    visitor.tab("Impact").field("Dataset").select_option(stocked.dataset)
    yield visitor.sees("break these rules"), True
    for tab in ("Changes", "Versions"):
        yield visitor.tab(tab), True
    yield visitor.open(dataset), True
    for tab in ("Import report", "Audits", "Records"):
        yield visitor.tab(tab), True
    visitor.click(RECORD)
    yield visitor, True
    yield visitor.open("/models/marked@2"), True
    for tab in ("Training", "Versions"):
        yield visitor.tab(tab), True
    places = ["/datasets", f"/audits/{jobs['audit']}?show=all", "/jobs", "/jobs/new", "/keys", "/trail"]
    for place in [*places, "/models/marked@2/beside/marked@1", *(f"/jobs/{id}" for id in jobs.values())]:
        yield visitor.open(place), True
    yield visitor.open(f"/models/{MARKUP}").sees("Not found"), True
    for place in ("/models", "/jobs/new?kind=experiment"):
        yield visitor.open(place), False
    visitor.click("Sign out")
    yield visitor.sees("API key"), False


def test_markup_stays_text_and_every_page_passes_axe_and_fits_a_tablet(admin, stocked):
    page, faults = admin.page, []
    page.evaluate(Axe().axe_script)
    for _, has_markup in tour(admin, stocked):
        admin.settle()
        where = page.url.partition("#")[2]
        assert page.locator("body script").count() == 0, where
        assert not has_markup or MARKUP in page.locator("body").inner_text(), where
        for violation in page.evaluate("axe.run({resultTypes: ['violations']}).then(run => run.violations)"):
            faults.append((where, violation["id"], violation["impact"], violation["nodes"][0]["html"]))
        page.set_viewport_size(TABLET)
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((where, "wider than a tablet"))
        page.set_viewport_size(DESKTOP)
    assert faults == []


def test_the_browser_itself_refuses_markup_and_says_when_the_service_is_gone(admin):
    assert "TrustedHTML" in admin.page.evaluate(
        "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.message } }"
    )
    admin.context.set_offline(True)
    admin.open("/models").sees("The service cannot be reached.")
    assert len(admin.faults) == 1
    admin.faults.clear()
