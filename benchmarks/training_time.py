"""Processor time to a superclass macro AUC of 0.92 on PTB-XL's fold 9, ours and the peer's, one thread each.

    python -m benchmarks.training_time PTB_XL --peer-python PYTHON [--stop-after-s 2400]

Both start from signals in memory. Ours includes its preprocessing and its validation after each epoch.
"""

import argparse
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.accuracy import read_labels
from ml.files import read_path
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.tasks import Hints, get_task
from ml.training.examples import Examples
from ml.training.hooks import Hooks
from ml.training.loop import train
from ml.training.pipeline import plan
from ml.training.settings import TrainSettings

GOAL = 0.92


class ReachedError(Exception):
    pass


def ours(recordings, labels, states, validating, preset):
    def on_epoch(metrics):
        if metrics["val_macro_auc"] >= GOAL:
            raise ReachedError

    start, options = time.process_time(), {"preset": preset}
    blueprint = plan("ecg", labels, None, options)
    inputs = list(blueprint.inputs(recordings))
    prepared_s = time.process_time() - start
    splits = [np.flatnonzero(validating == side) for side in (False, True)]
    examples = [Examples([inputs[row] for row in rows], states[rows]) for rows in splits]
    with suppress(ReachedError):
        settings = TrainSettings("bce", task_options=options)
        train(blueprint, *examples, Decoder(parse(""), labels), settings, Hooks(on_epoch=on_epoch))
        return f"{preset}: never"
    return f"{preset}: {time.process_time() - start:.0f} s, of which preprocessing {prepared_s:.0f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--stop-after-s", type=int, default=2400)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rows, labels, states = read_labels(arguments.folder)
    columns = np.flatnonzero(np.char.startswith(labels, "superclass"))
    chosen = [index for index, row in enumerate(rows) if row["superclass"] and row["fold"] != "10"]
    headers = {path.stem: path for path in arguments.folder.glob("records100/*/*.hea")}
    recordings = [read_path(get_task("ecg"), headers[rows[index]["record"]], Hints()) for index in chosen]
    states, validating = states[np.ix_(chosen, columns)], np.array([rows[i]["fold"] == "9" for i in chosen])
    for preset in ("quick", "standard"):
        print(
            ours(recordings, [labels[column] for column in columns], states, validating, preset), flush=True
        )
    with TemporaryDirectory() as scratch:
        arrays, signals_mv = Path(scratch, "ptb-xl.npz"), [recording.signal_mv for recording in recordings]
        np.savez(arrays, signals_mv=signals_mv, states=states, validating=validating)
        peer = Path(__file__).with_name("peer_training.py")
        subprocess.run(
            [arguments.peer_python, peer, arrays, str(GOAL), str(arguments.stop_after_s)], check=True
        )


if __name__ == "__main__":
    main()
