"""The peer's training: torch_ecg's default ECG_CRNN under AdamW. `training_time` starts it.

    peer_training.py ARRAYS GOAL STOP_AFTER_S

It is validated four times an epoch, and that time is not counted.
"""

import sys
import time
from copy import deepcopy
from itertools import count

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_ecg.model_configs import ECG_CRNN_CONFIG
from torch_ecg.models import ECG_CRNN

BATCH = 64


def main(path, goal, stop_after_s):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with np.load(path) as arrays:
        signals, states, validating = (torch.from_numpy(arrays[name]) for name in arrays.files)
    signals /= signals.std()
    network = ECG_CRNN([str(label) for label in range(states.shape[1])], 12, deepcopy(ECG_CRNN_CONFIG))
    optimizer, training, spent_s = torch.optim.AdamW(network.parameters()), torch.where(~validating)[0], 0
    for epoch in count(1):
        for quarter in training[torch.randperm(len(training))].chunk(4):
            start = time.process_time()
            network.train()
            for rows in quarter.tensor_split(len(quarter) // BATCH):
                optimizer.zero_grad()
                binary_cross_entropy_with_logits(network(signals[rows]), states[rows].float()).backward()
                optimizer.step()
            spent_s += time.process_time() - start
            with torch.inference_mode():
                logits = torch.cat([network.eval()(batch) for batch in signals[validating].split(BATCH)])
            auc = roc_auc_score(states[validating], logits)
            print(f"peer: {auc:.4f} after {spent_s:.0f} s, in epoch {epoch}", flush=True)
            if auc >= goal or spent_s > stop_after_s:
                return


if __name__ == "__main__":
    main(sys.argv[1], *map(float, sys.argv[2:]))
