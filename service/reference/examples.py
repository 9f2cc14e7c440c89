"""An example of each call. `python -m scripts.record_examples` records them from a real server."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FILE = Path(__file__).with_name("examples.json")


def add_example(method: str, operation: dict[str, Any], example: Mapping[str, Any]) -> None:
    words = ["curl"] if method == "GET" else ["curl", "-X", method]
    words += ['-H "Authorization: Bearer $ECGDX_KEY"'] if "security" in operation else []
    if "json" in example:
        operation["requestBody"]["content"]["application/json"]["example"] = example["json"]
        words += ["-H 'Content-Type: application/json' -d", shlex.quote(json.dumps(example["json"]))]
    words += (f"-F {shlex.quote(field)}" for field in example.get("form", ()))
    words.append(f'"$ECGDX_URL{example["url"]}"')
    operation["description"] = f"{operation.get('description', '')}\n\n```sh\n{' '.join(words)}\n```".strip()
    if "media_type" in example:
        content = operation["responses"][str(example["status"])].setdefault("content", {})
        media = content.setdefault(example["media_type"], {})
        if "answer" in example:
            media["example"] = example["answer"]
