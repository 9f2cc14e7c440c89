"""Serving the console. Its files hold nothing of the user's, so they need no key."""

import hashlib
from functools import cache
from pathlib import Path
from string import Template

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from service.errors import NotFound

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types trace"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # or Back could bring a diagnosis up again after its reader has left
}

router = APIRouter(include_in_schema=False)


@cache
def _assets() -> dict[str, bytes]:
    paths = sorted(path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES)
    return {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}


@cache
def _edition() -> str:
    """In each file's address, so that a browser may keep the files for good and still see an upgrade."""
    return hashlib.sha256(repr(_assets()).encode()).hexdigest()[:12]


@router.get("/")
async def get_console() -> Response:
    # Naming every module here spares a round trip for each level of imports.
    folder, relations = f"console/{_edition()}", {".css": "stylesheet", ".js": "modulepreload"}
    links = [
        f'<link rel="{relation}" href="{folder}/{name}">'
        for suffix, relation in relations.items()
        for name in _assets()
        if name.endswith(suffix)
    ]
    page = Template((STATIC / "index.html").read_text(encoding="utf-8"))
    return HTMLResponse(page.substitute(assets=folder, links="\n    ".join(links)), headers=HEADERS)


@router.get("/console/{edition}/{name:path}")
async def get_asset(edition: str, name: str) -> Response:
    if edition != _edition() or name not in _assets():
        raise NotFound("not_found", "The console has no such file. Reload the page.")
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(_assets()[name], 200, headers, MEDIA_TYPES[Path(name).suffix])
