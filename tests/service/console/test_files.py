import re

from service.console.files import STATIC
from tests.service.calls import refusal


def test_the_page_links_every_file_and_allows_no_other_source(client):
    page = client.get("/")
    links = set(re.findall(r'(?:src|href)="(console/[^"]+)"', page.text))
    shipped = {path.relative_to(STATIC).as_posix() for path in STATIC.rglob("*.*")} - {"index.html"}
    assert {link.split("/", 2)[2] for link in links} == shipped
    assert {client.get(link).headers["cache-control"] for link in links} == {"max-age=31536000, immutable"}
    policy = dict(part.split(" ", 1) for part in page.headers["content-security-policy"].split("; "))
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'none'", "'none'")
    assert (policy["script-src"], policy["style-src"], policy["connect-src"]) == ("'self'",) * 3


def test_only_this_releases_files_are_served(client):
    folder = re.search(r"console/\w+", client.get("/").text)[0]
    for path in ("console/000000000000/main.js", f"{folder}/index.html", f"{folder}/..%2Fsessions.py"):
        assert refusal(client.get(path)) == (404, "not_found")
