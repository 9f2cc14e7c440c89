"""Remakes docs/console.png: `python -m scripts.screenshot`. It needs the `dev` extra and Chromium."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.service.console.browser import Visitor, chromium
from tests.service.processes import Server
from tests.synthetic import synthetic_signal, write_wfdb

OUT = Path(__file__).parents[1] / "docs" / "console.png"


def main() -> None:
    with (
        TemporaryDirectory() as scratch,
        Server(Path(scratch), "--no-worker") as server,
        chromium() as browser,
    ):
        # Made up, so that no patient's recording is in the picture.
        signal_mv = synthetic_signal(heart_rate_bpm=52, pr_ms=250, noise_mv=0.003)
        header = write_wfdb(scratch, "simulated", signal_mv, 500)
        visitor = Visitor(browser, server.url).sign_in()
        visitor.choose([header, header.with_suffix(".dat")])
        picture = visitor.sees("Findings").settle().page.screenshot(full_page=True)
    Image.open(io.BytesIO(picture)).save(OUT, optimize=True)
    print(f"{OUT}: {OUT.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
