"""How long each page of the console takes with PTB-XL loaded, from a click until it is drawn.

    python -m benchmarks.console DATA/ptb-xl WORK

The first run imports PTB-XL into WORK and audits it, which takes minutes. Later runs reuse that.
It needs the `dev` extra and Chromium.
"""

import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median

from tests.service.console.browser import Visitor, chromium
from tests.service.processes import Server, until

VISITS = 7
# A page is drawn once nothing on it is busy, its pictures have come, and the next frame has been painted.
DRAWN = """async (awaited = "main") => {
    const pause = () => new Promise(resolve => setTimeout(resolve));
    do await pause(); while (document.querySelector("[aria-busy]") || !document.querySelector(awaited));
    await Promise.all([...document.images].map(image => image.decode()));
    await new Promise(requestAnimationFrame).then(pause);
    if (document.querySelector("main .note.bad")) throw Error(document.querySelector("main").innerText);
    return performance.now() - (window.started ?? 0);
}"""
VISIT = f"""async place => {{
    [window.started, location.hash] = [performance.now(), place];
    await new Promise(resolve => addEventListener("hashchange", resolve, {{once: true}}));
    return ({DRAWN})();
}}"""
EXAMPLE = f"button => (window.started = performance.now(), button.click(), ({DRAWN})('.paper, .bad'))"


def load(server: Server, folder: Path) -> tuple[str, str]:
    """The ids of the dataset and of its audit. Only what is not there yet is made."""

    def first(call: str, **filters: str) -> str | None:
        items = server.client.get(call, params=filters).raise_for_status().json()["items"]
        return items[0]["id"] if items else None

    def run(call: str, **request: object) -> str:
        id: str = server.client.post(call, json=request).raise_for_status().json()["id"]
        until(lambda: time.sleep(2) or server.job(id)["finished_at"], timeout_s=3600)
        return id

    dataset = (
        first("/v1/datasets") or server.client.post("/v1/datasets", json={"name": "PTB-XL"}).json()["id"]
    )
    if not first(f"/v1/datasets/{dataset}/label-sets"):
        run(f"/v1/datasets/{dataset}/folders", path=str(folder / "records100"))
        table = {"file": ("labels.csv", (folder / "labels.csv").read_bytes())}
        server.client.post(
            f"/v1/datasets/{dataset}/label-sets", files=table, data={"label_column": "snomed"}
        ).raise_for_status()
    audit = first("/v1/jobs", kind="audit", status="succeeded")
    quick = {"folds": 2, "epochs": 1, "task_options": {"preset": "quick"}}
    return dataset, audit or run("/v1/jobs", kind="audit", dataset=dataset, **quick)


def main(folder: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    with redirect_stdout(sys.stderr), Server(work, ECGDX_IMPORT_ROOTS=str(folder)) as server:
        dataset, audit = load(server, folder)
    pages = {
        "Diagnose": "/diagnose",
        "Rules, with the grid": "/rules/cardiology",
        "Rules, with the impact": "/rules/cardiology?tab=Impact",
        "Datasets": "/datasets",
        "PTB-XL's label counts": f"/datasets/{dataset}",
        "PTB-XL's import report": f"/datasets/{dataset}?tab=Import+report",
        "PTB-XL's records": f"/datasets/{dataset}?tab=Records",
        "PTB-XL's audit queue": f"/audits/{audit}",
        "Jobs": "/jobs",
        "New job": "/jobs/new",
        "A job": f"/jobs/{audit}",
        "Models": "/models",
        "A model, with its curves": "/models/starter",
        "Two models compared": "/models/starter/beside/starter",
        "Keys": "/keys",
        "Audit trail": "/trail",
    }
    # A server of its own, so that a first visit finds nothing that the loading left in memory.
    with redirect_stdout(sys.stderr), Server(work, "--no-worker") as server, chromium() as browser:
        page = Visitor(browser, server.url).sign_in(place="/keys").page
        rounds = [
            {title: page.evaluate(VISIT, place) for title, place in pages.items()} for _ in range(VISITS)
        ]
        for times_ms in rounds:
            page.evaluate(VISIT, "/diagnose")
            times_ms["Diagnosing the example"] = page.get_by_text("Try the example").evaluate(EXAMPLE)
            page.evaluate(VISIT, "/keys")
            page.reload(wait_until="domcontentloaded")
            times_ms["Reloading the console"] = page.evaluate(DRAWN, "h1")
    print(f"| Page | First visit | Median of {VISITS} |\n|---|---|---|")
    for title in rounds[0]:
        print(f"| {title} | {rounds[0][title]:.0f} ms | {median(times[title] for times in rounds):.0f} ms |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
