"""Record the OpenAPI document's examples from a real server, on made-up ECGs.

    python -m scripts.record_examples

A new call gets its example by being made in tests/ecgdx/client/tour.py.
"""

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

import ecgdx
from service.reference.examples import FILE
from tests.ecgdx.client.tour import take_tour
from tests.service.processes import ADMIN_KEY, Server

BEYOND_THE_CLIENT = (
    *("POST /v1/session", "GET /v1/session", "DELETE /v1/session"),
    *("GET /v1/example", "GET /health/live", "GET /health/ready", "GET /metrics"),
)
HIDDEN = {"key": "ecgdx_…", "csrf_token": "…", "host": "worker-1"}
BY_LABEL = {"probabilities", "thresholds", "labels", "calibration", "positives", "spellings", "ptp_mv"}
LISTED = 2


def shorten(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        kept = list(value.items())[: LISTED if name in BY_LABEL else None]
        return {key: HIDDEN.get(key) or shorten(member, key) for key, member in kept}
    if isinstance(value, list):
        return [shorten(item) for item in value[: 1 if name == "items" else LISTED]]
    return round(value, 4) if isinstance(value, float) else value


def describe(response: httpx2.Response, body: bytes) -> dict[str, Any]:
    request, media_type = response.request, response.headers.get("content-type", "").partition(";")[0]
    url = re.sub(r"\?limit=1000&offset=0(&|$)", "?", request.url.raw_path.decode()).rstrip("?")
    example: dict[str, Any] = {"url": url.replace("%2E", "."), "status": response.status_code}
    if request.headers.get("content-type") == "application/json":
        example["json"] = json.loads(body)
    elif body:
        parts = re.findall(rb'; name="(\w+)"(?:; filename="([^"]+)"|\r\n\r\n(.*)\r\n)', body)
        example["form"] = [
            (name + b"=" + (b"@" + file if file else value)).decode() for name, file, value in parts
        ]
    if response.content:
        example["media_type"] = media_type
    if response.content and media_type == "application/json":
        example["answer"] = shorten(response.json())
    elif re.match(r"text/|.*(ndjson|jsonl)", media_type):
        example["answer"] = "\n".join(line[:200] for line in response.text.splitlines()[:3])
    return example


def record(server: Server, folder: Path) -> dict[str, Any]:
    paths = server.client.get("/openapi.json").json()["paths"]
    # A path with fewer parameters is the closer match, as /rule-sets/check is.
    templates = sorted(paths, key=lambda template: template.count("{"))
    examples: dict[str, Any] = {}

    def note(response: httpx2.Response) -> None:
        response.read()
        request = response.request
        matches = (own for own in templates if re.fullmatch(re.sub("{.*?}", "[^/]+", own), request.url.path))
        call = f"{request.method} {next(own for own in matches if request.method.lower() in paths[own])}"
        if not response.is_success:
            examples["problem"] = response.json()
        elif call not in examples or _shows_little(examples[call]):
            examples[call] = describe(response, request.content)

    with ecgdx.Client(server.url, ADMIN_KEY) as client:
        client._server.http.event_hooks = {"request": [httpx2.Request.read], "response": [note]}
        take_tour(client, folder)
        for call in BEYOND_THE_CLIENT:
            client._server.send(*call.split())
    return examples


def _shows_little(example: dict[str, Any]) -> bool:
    answer = example.get("answer")
    return (
        example["status"] == 200
        and isinstance(answer, dict)
        and answer.get("status") in ("queued", "running")
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder, os.environ["XDG_CACHE_HOME"] = Path(scratch), scratch
        with Server(folder, ECGDX_IMPORT_ROOTS=scratch) as server:
            examples = record(server, folder)
            server.log.write_text("")
    lines = (f"{json.dumps(call)}: {json.dumps(examples[call])}" for call in sorted(examples))
    FILE.write_text("{\n" + ",\n".join(lines).replace(scratch, "/data") + "\n}\n")


if __name__ == "__main__":
    main()
