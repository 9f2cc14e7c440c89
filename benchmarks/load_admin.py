"""What changes under the clients of benchmarks/load.py."""

import math
import time
from itertools import count

RULES = ["a: SB -> not NSR", "a: TInv -> not (SB or NSR)", "a: NSR or STach -> TInv"]
EPOCHS = 20


class Admin:
    """Keeps a training job running. Any call that fails raises."""

    def __init__(self, client, dataset, done):
        self.client, self.dataset, self.done = client, dataset, done
        self.models = [(-math.inf, -math.inf, "starter@1")]
        """Each activation: when it was sent, when it was answered, and the version."""
        self.rule_sets = [(-math.inf, -math.inf, "cardiology@1")]
        self.trained = 0
        self.job = self._train()

    def run(self, pause_s):
        change = {"labels": {"SB": {"threshold": 0.99}}}
        adjusted = self._call("POST", "models/starter/operating-points", change)["reference"]
        for turn in count():
            if self.done.wait(pause_s):
                return
            saved = self._call("POST", "rule-sets", {"name": "cardiology", "text": RULES[turn % len(RULES)]})
            self._activate("rule-sets", saved["reference"], self.rule_sets)
            job = self._call("GET", f"jobs/{self.job}")
            if job["finished_at"]:
                assert job["status"] == "succeeded", job
                self.trained, self.job = self.trained + 1, self._train()
                self._activate("models", job["result"]["model"], self.models)
            elif turn % 3 == 0:
                self._activate("models", "starter@1" if turn % 2 else adjusted, self.models)

    def _train(self):
        request = {"kind": "train", "dataset": self.dataset, "name": "starter", "epochs": EPOCHS}
        return self._call("POST", "jobs", request | {"init": "starter@1", "seed": self.trained})["id"]

    def _activate(self, kind, reference, activations):
        name, version = reference.split("@")
        sent = time.monotonic()
        self._call("PUT", f"{kind}/{name}/active", {"version": int(version)})
        activations.append((sent, time.monotonic(), reference))

    def _call(self, method, path, body=None):
        return self.client.request(method, f"/v1/{path}", json=body).raise_for_status().json()
