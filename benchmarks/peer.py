"""What a user would assemble instead: FastAPI, wfdb, torch_ecg's default ECG_CRNN and NeuroKit2.

    peer.py              serves, and prints its port
    peer.py HEADER...    diagnoses these as a batch, and prints the seconds that it took

Other benchmarks start it. It needs an environment of its own, with torch_ecg, neurokit2, fastapi,
uvicorn[standard], python-multipart and torch 2.14, since torch_ecg does not load on 2.16. Its weights are
random, which costs the same time as trained ones.
"""

import multiprocessing
import os
import socket
import sys
import time
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import neurokit2
import numpy as np
import torch
import uvicorn
import wfdb
from fastapi import FastAPI, UploadFile
from torch_ecg.model_configs import ECG_CRNN_CONFIG
from torch_ecg.models import ECG_CRNN

BATCH = 16
LABELS = [f"label{index}" for index in range(31)]
network = ECG_CRNN(LABELS, 12, deepcopy(ECG_CRNN_CONFIG)).eval()
app = FastAPI()


def diagnose(headers, measure=True):
    records = [wfdb.read_record(str(Path(path).with_suffix("")), layout="uniform") for path in headers]
    signals_mv = np.stack([record.signals.values.T for record in records], dtype=np.float32)
    with torch.inference_mode():
        probabilities = network(torch.from_numpy(signals_mv)).sigmoid().tolist()
    answers = [{"probabilities": dict(zip(LABELS, row, strict=True))} for row in probabilities]
    for answer, record in zip(answers, records, strict=True) if measure else ():
        signals, _ = neurokit2.ecg_process(record.signals.values[:, 1], sampling_rate=record.metadata.fs)
        answer["heart_rate_bpm"] = float(np.nan_to_num(signals["ECG_Rate"].mean()))
    return answers


@app.post("/v1/diagnoses")
def create_diagnosis(files: list[UploadFile], measure: bool = True):
    with TemporaryDirectory() as folder:
        for file in files:
            Path(folder, file.filename).write_bytes(file.file.read())
        return diagnose([Path(folder, files[0].filename)], measure)[0]


def time_batch(headers):
    """A process for each core, each with its network on whole batches. Starting them is not counted."""
    torch.set_num_threads(1)
    diagnose(headers[:2])
    batches = [headers[start : start + BATCH] for start in range(0, len(headers), BATCH)]
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        start = time.perf_counter()
        pool.map(diagnose, batches, chunksize=1)
        return time.perf_counter() - start


if __name__ == "__main__":
    if sys.argv[1:]:
        print(time_batch(sys.argv[1:]))
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
