"""The commands in the README and the tutorial, taken from the Markdown and run in one shell.

A block after `<!-- not run: why -->` is only parsed. `make serve` stands for the server that the test starts.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.service.processes import ADMIN_KEY, Server

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^(<!-- not run: [^\n]+-->\n+)?```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PRELUDE = f"""
set -euo pipefail
make() {{ command make --dry-run --directory '{ROOT}' "$@" > /dev/null; }}
"""


def script(markdown):
    for not_run, language, code in BLOCK.findall(markdown):
        if language == "python":
            yield f"python - <<'END'\n{code}END" if not not_run else ""
        elif not_run:
            commands = re.findall(r"(?m)^ecgdx [^#\n|>]*", code.replace("\\\n", ""))
            yield from (f"{command} --help > /dev/null" for command in commands)
        else:
            yield re.sub(r"ECGDX_KEY=\S+", f"ECGDX_KEY={ADMIN_KEY}", code)


def run(markdown, folder, url="http://127.0.0.1:8000"):
    (folder / ".venv/bin").mkdir(parents=True)
    (folder / ".venv/bin/activate").write_text(f'PATH="{Path(sys.executable).parent}:$PATH"')
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ECGDX_")}
    return subprocess.run(
        ["bash", "-c", PRELUDE + "\n".join(script(markdown)).replace("http://127.0.0.1:8000", url)],
        cwd=folder,
        env=inherited | {"PYTHONPATH": str(ROOT), "ECGDX_URL": url, "XDG_CACHE_HOME": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_the_readme(tmp_path):
    with Server(tmp_path, "--no-worker") as server:
        result = run((ROOT / "README.md").read_text(), tmp_path, server.url)
    assert result.returncode == 0, result.stdout
    assert "Not a certified medical device" in result.stdout


def test_the_tutorial(tmp_path):
    with Server(tmp_path) as server:
        result = run((ROOT / "docs/tutorial.md").read_text(), tmp_path, server.url)
    print(result.stdout)
    assert result.returncode == 0
    for said in (
        "Read 90 recordings",
        "Made mine@1, which is active",
        "r00020 (",
        "r00031 (",
        "mine@2 cardiology@2",
    ):
        assert said in result.stdout
    assert all(
        (tmp_path / "demo" / name).read_bytes()[:4] == b"%PDF"
        for name in ("reports/example.dcm.pdf", "r00003.pdf")
    )
    assert "order-4711" in (tmp_path / "demo/example.fhir.json").read_text()


@pytest.mark.parametrize(
    "blocks",
    ["```sh\nmake nothing\n```", "<!-- not run: why -->\n```sh\necgdx train data --nothing\n```"],
)
def test_a_wrong_command_is_caught(tmp_path, blocks):
    result = run(f"```sh\n. .venv/bin/activate\n```\n{blocks}", tmp_path)
    assert result.returncode
    assert "nothing" in result.stdout
