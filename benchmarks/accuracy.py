"""Macro AUC on PTB-XL's fold 10 under the published protocol, from `ecgdx train` on the raw files.

    python -m benchmarks.accuracy PTB_XL [--preset standard] [--seeds 0 1 2]

One model learns the four label columns. A column is learned and scored only on recordings with a label in it.
Each run's figures are kept in --out, and a run that is there is not repeated.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.evaluation.bootstrap import intervals
from ml.evaluation.metrics import once, overall_metrics
from ml.files import read_path
from ml.inference.model import open_model
from ml.tasks import Hints

COLUMNS = ("superclass", "subclass", "form", "rhythm")


def read_labels(folder):
    """The table's rows, a name for each column's labels, and `[rows, labels]` states."""
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    labels = sorted({(c, label) for row in rows for c in COLUMNS for label in row[c].split(";") if label})
    states = [[label in row[c].split(";") if row[c] else -1 for c, label in labels] for row in rows]
    return (
        rows,
        [f"{column}_{label}".replace("/", "_") for column, label in labels],
        np.array(states, np.int8),
    )


def write_table(path, rows, labels, states):
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["record", "patient_id", "fold", *labels])
        for row, own in zip(rows, states.tolist(), strict=True):
            table.writerow(
                [row["record"], row["patient_id"], row["fold"], *("?" if s < 0 else s for s in own)]
            )


def score(folder, bundle, rows, labels, states, fold):
    """Every recording of the fold counts, even one that a diagnosis would refuse."""
    model, headers = open_model(bundle), {path.stem: path for path in folder.glob("records100/*/*.hea")}
    chosen = [index for index, row in enumerate(rows) if row["fold"] == fold]
    samples = (read_path(model.task, headers[rows[index]["record"]], Hints()) for index in chosen)
    logits = np.concatenate(
        [model.logits(model.task.preprocess(s, model.card.preprocessing)) for s in samples]
    )
    logits, truth = logits[:, [model.labels.index(label) for label in labels]], states[chosen]

    def measure(counts):
        own = {column: np.char.startswith(labels, column) for column in COLUMNS}
        return {
            column: overall_metrics(truth[:, k], logits[:, k], logits[:, k] > 0, counts)["macro_auc"]
            for column, k in own.items()
        }

    bounds = intervals(measure, np.array([rows[index]["patient_id"] for index in chosen]))
    return {column: [float(auc), *bounds[column]] for column, [auc] in measure(once(truth)).items()}


def run(folder, preset, seed):
    data = read_labels(folder)
    with TemporaryDirectory() as scratch:
        table, bundle = Path(scratch, "labels.csv"), Path(scratch, "bundle")
        write_table(table, *data)
        command = [sys.executable, "-c", "from ecgdx.cli import main; main()", "train", folder / "records100"]
        command += ["--labels", table, "--out", bundle, "--preset", preset, "--seed", str(seed)]
        start, cpu_before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return {
            "seconds": round(time.monotonic() - start),
            "cpu_seconds": round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before),
            **{f"fold {fold}": score(folder, bundle, *data, fold) for fold in ("9", "10")},
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "accuracy")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    results = []
    for seed in arguments.seeds:
        path = arguments.out / f"{arguments.preset}_seed{seed}.json"
        if not path.exists():
            path.write_text(json.dumps(run(arguments.folder, arguments.preset, seed), indent=1) + "\n")
        results.append(json.loads(path.read_text()))
        cells = ["{:.4f} ({:.3f} to {:.3f})".format(*results[-1]["fold 10"][column]) for column in COLUMNS]
        print(f"| {arguments.preset}, seed {seed} |", " | ".join(cells), f"| {results[-1]['seconds']} s |")
    means = [np.mean([result["fold 10"][column][0] for result in results]) for column in COLUMNS]
    print("| mean |", " | ".join(f"{mean:.4f}" for mean in means), "| |")


if __name__ == "__main__":
    main()
