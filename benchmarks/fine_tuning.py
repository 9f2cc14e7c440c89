"""Fine-tuning on 400 Chapman recordings, beside its parent and beside training from nothing.

    python -m benchmarks.fine_tuning CHAPMAN [--base BUNDLE]

--base is the first stage of `scripts.train_starter`, which saw PTB-XL alone. Each model is trained by
`ecgdx train` from the raw files, and scored on the other recordings, a third of the folder.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.starter import answers
from ml.datasets.local import open_local
from ml.evaluation.metrics import label_metrics
from ml.inference.model import open_model
from ml.labels.options import LabelOptions
from ml.tables import write_csv
from ml.tasks import Hints
from scripts.starter_data import MEANS_OTHERWISE, only

RECORDS = 400
FEWEST_POSITIVES = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", type=Path, default=Path("build/starter-base"))
    arguments = parser.parse_args()
    parent = open_model(arguments.base)
    with TemporaryDirectory() as scratch:
        workdir, shared = Path(scratch), set(parent.labels) - set(MEANS_OTHERWISE["chapman"])
        dataset, given, _ = open_local(arguments.folder, None, "ecg", Hints(), workdir / "all")
        taught = set(np.random.default_rng(0).permutation(given.records)[:RECORDS])
        training, labels = given.restrict(taught), np.array(given.labels)
        rows = [
            (name, ";".join(labels[own > 0]))
            for name, own in zip(training.records, training.states, strict=True)
        ]
        (workdir / "labels.csv").write_text("".join(write_csv([("record", "labels"), *rows])))

        positives = (given.restrict(set(given.records) - taught).states > 0).sum(0)
        scored = shared & set(labels[positives >= FEWEST_POSITIVES])
        options = LabelOptions(only=tuple(sorted(scored)))
        test = only(
            open_local(arguments.folder, None, "ecg", Hints(), workdir / "test", options)[:2],
            set(given.records) - taught,
        )

        def report(name, model, note=""):
            figures = label_metrics(test[1].labels, *answers(model, test))
            print(
                name,
                {key: round(figures[key], 3) for key in ("macro_auc", "map", "macro_f1")},
                note,
                flush=True,
            )

        print(f"{len(test[1].records)} of {len(dataset.records)} recordings tested, on {len(scored)} labels.")
        report("The parent", parent)
        for name, init in (("Fine-tuned", arguments.base), ("From nothing", "none")):
            command = [sys.executable, "-c", "from ecgdx.cli import main; main()", "train", arguments.folder]
            command += ["--labels", workdir / "labels.csv", "--init", init, "--out", workdir / name]
            start = time.monotonic()
            subprocess.run(command, check=True, capture_output=True)
            report(name, open_model(workdir / name), f"in {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
