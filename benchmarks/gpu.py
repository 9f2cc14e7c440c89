"""How fast the loop trains on a GPU, and how busy it keeps it.

    python -m benchmarks.gpu

The inputs are random, and as many as PTB-XL's. The first epoch is left out. Validation is included.
"""

import subprocess
from statistics import mean

import numpy as np
import torch

from ml.ecg.summary import WIDTH
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.training.examples import Examples
from ml.training.hooks import Hooks
from ml.training.loop import train
from ml.training.pipeline import plan
from ml.training.settings import TrainSettings

RECORDS, VALIDATED, EPOCHS = 17_400, 2_200, 3
LABELS = [f"label{number}" for number in range(23)]
WATCH = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "50"]


def examples(count):
    random = np.random.default_rng(count)
    inputs = random.standard_normal((count, 1, 11, WIDTH + 1000), np.float32)
    return Examples(list(inputs), (random.random((count, len(LABELS))) < 0.1).astype(np.int8))


def measure(splits, method):
    watchers = []

    def on_epoch(metrics):
        if metrics["epoch"] == 1:
            watchers.append(subprocess.Popen(WATCH, stdout=subprocess.PIPE, text=True))

    settings, rules = TrainSettings(method, epochs=EPOCHS), Decoder(parse(""), LABELS)
    history = train(plan("ecg", LABELS, None), *splits, rules, settings, Hooks(on_epoch=on_epoch)).history
    watchers[0].terminate()
    busy = mean(map(int, watchers[0].communicate()[0].split()))
    return f"{mean(epoch['seconds'] for epoch in history[1:]):.2f} s an epoch, {busy:.0f}% busy"


def main():
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    splits = examples(RECORDS), examples(VALIDATED)
    for method in ("bce", "robust"):
        print(f"{method}:", measure(splits, method))


if __name__ == "__main__":
    main()
