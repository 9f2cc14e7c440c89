"""The audit against cleanlab, on the same out-of-fold predictions of PTB-XL with injected errors.

    python -m benchmarks.audit PTB_XL_FOLDER PREDICTIONS_FOLDER

Predictions are kept in the second folder, so that a rerun only ranks.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from cleanlab.multilabel_classification.rank import get_label_quality_scores
from scipy.special import expit
from sklearn.metrics import average_precision_score

from benchmarks.ptb_xl import RULES, YIELDING_LABEL, open_snomed
from ml.arrays import ABSENT, PRESENT, Flags, Floats, States
from ml.audit.corrections import accept
from ml.audit.entries import rank_records
from ml.audit.predictions import plan_audit, predict_locally
from ml.audit.settings import AuditSettings
from ml.datasets.dataset import Dataset
from ml.labels.label_set import LabelSet
from ml.rules.builtin import built_in
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.training.experiments.corpus import read_corpus, write_corpus
from ml.training.experiments.notation import Noise, read_noise
from ml.training.experiments.runs import corrupt

NOISES = [
    "symmetric:0.1",
    "pairflip:0.1",
    "dropped:0.1",
    "contradiction:0.125",
]
SEED = 11


def inject(given: States, noise: str, rules: Decoder) -> tuple[States, States]:
    kind, _, rate = noise.partition(":")
    if kind != "dropped":
        return corrupt(given, read_noise(noise), SEED, rules, YIELDING_LABEL)
    truth, _ = corrupt(given, Noise("clean"), SEED, rules, YIELDING_LABEL)
    dropped = (truth == PRESENT) & (np.random.default_rng(SEED).random(truth.shape) < float(rate))
    return truth, np.where(dropped, np.int8(ABSENT), truth)


def judge(scores: Floats, wrong: Flags) -> str:
    top = np.argsort(-scores, kind="stable")[: len(scores) // 10]
    return f"{average_precision_score(wrong, scores):.3f} / {(~wrong[top]).sum()}"


def compare(dataset: Dataset, label_set: LabelSet, workdir: Path, arguments: argparse.Namespace) -> None:
    settings, rule_set = (
        AuditSettings(epochs=arguments.epochs, task_options={"preset": "quick"}),
        built_in(RULES),
    )
    blueprint = plan_audit(dataset, label_set, settings)
    write_corpus(dataset, label_set, blueprint, workdir, lambda fraction: None)
    corpus = read_corpus(workdir)
    label_set = label_set.restrict({label_set.records[row] for row in corpus.rows})
    rows = {name: row for row, name in enumerate(label_set.records)}
    print(f"Average precision / false alarms in the top {len(rows) // 10} of {len(rows)} records\n")
    print("| Noise | Wrong | cleanlab | Audit, no rules | Audit, dost-2023 | Wrong after accepting all |")
    print("|---" * 6 + "|")
    for noise in arguments.noise:
        truth, noisy = inject(corpus.examples.states, noise, Decoder(rule_set, label_set.labels))
        path = arguments.predictions / f"{noise.replace(':', '-')}_{arguments.epochs}-epochs.npy"
        if not path.exists():
            np.save(path, predict_locally(blueprint, workdir, noisy, settings, arguments.processes))
        logits, wrong, audited = np.load(path), (noisy != truth).any(1), replace(label_set, states=noisy)
        listed = [np.flatnonzero(row == PRESENT).tolist() for row in noisy]
        cells, left = [judge(-get_label_quality_scores(listed, expit(logits)), wrong)], []
        for rules in (parse(""), rule_set):
            entries = rank_records(audited, np.arange(len(rows)), logits, rules, corpus.examples.measurements)
            cells.append(judge(-np.argsort([rows[entry.record] for entry in entries]), wrong))
            corrected = accept(audited, entries)
            left.append(f"{(corrected.states != truth).any(1).mean():.1%}")
        print(f"| {noise} | {wrong.mean():.1%} | {' | '.join(cells)} | {' / '.join(left)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("--noise", nargs="+", default=NOISES)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    arguments.predictions.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        compare(*open_snomed(arguments.folder, Path(scratch)), Path(scratch, "corpus"), arguments)


if __name__ == "__main__":
    main()
