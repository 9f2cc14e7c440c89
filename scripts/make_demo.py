"""Write the tutorial's data into ./demo: one real ECG, and a made-up dataset with some wrong labels.

python -m scripts.make_demo
"""

import shutil
from pathlib import Path

from pydicom.data import get_testdata_file

from tests.synthetic import write_dataset

RECORDINGS = 90
WRONG = {"r00006": "STach", "r00020": "SB", "r00031": "NSR;AF"}
"""The first is slow, the second fast, and the third breaks a rule."""


def main(folder: Path = Path("demo")) -> None:
    written = write_dataset(folder / "recordings", RECORDINGS)
    rows = [line.split(",") for line in written.read_text().splitlines()]
    lines = (",".join([record, WRONG.get(record, labels), *rest]) + "\n" for record, labels, *rest in rows)
    (folder / "labels.csv").write_text("".join(lines))
    written.unlink()
    shutil.copy(str(get_testdata_file("waveform_ecg.dcm", download=False)), folder / "example.dcm")
    print(f"Wrote example.dcm, {RECORDINGS} recordings and labels.csv into {folder}/.")


if __name__ == "__main__":
    main()
