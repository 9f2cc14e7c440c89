"""The figures of the starter's model card, as Markdown.

    python -m benchmarks.starter DATA [--base BUNDLE]

DATA and --base are those of `scripts.train_starter`. The figures for fold 10 are those that training wrote
into the bundle. For Chapman, the second stage is trained again without each third of it in turn.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ecgdx.commands.terminal import figure
from ml.evaluation.metrics import label_metrics
from ml.inference.diagnosis import diagnose
from ml.inference.model import Model, open_model
from ml.rules.builtin import built_in
from scripts.starter_data import only
from scripts.train_starter import first_stage, open_all, second_stage

FOLDS = 3
FEWEST_POSITIVES = 10


def answers(model, data):
    """The states, probabilities and findings of each recording."""
    dataset, label_set = data
    samples, rules = dataset.samples(dataset.named(label_set.records)), built_in("cardiology")
    diagnoses = [diagnose(sample, model, rules, None) for sample in samples]
    probabilities = [[one.probabilities[label] for label in label_set.labels] for one in diagnoses]
    found = [np.isin(label_set.labels, [finding.label for finding in one.findings]) for one in diagnoses]
    return label_set.states, np.array(probabilities), np.array(found)


def common_labels(labels, parts):
    """Each label's figures over all the parts' answers, if it has enough positives."""
    rows = label_metrics(labels, *map(np.concatenate, zip(*parts, strict=True)))["labels"]
    return {label: row for label, row in rows.items() if row["positives"] >= FEWEST_POSITIVES}


def macro_auc(rows):
    return np.mean([row["auc"] for row in rows.values()])


def cross_validate(ptb_xl, others, base, workdir):
    chapman, *rest = others
    untested = only(
        ptb_xl, {n for n, split in zip(ptb_xl[1].records, ptb_xl[1].splits, strict=True) if split != "test"}
    )
    names, parts = chapman[1].records, []
    for fold in range(FOLDS):
        held_out, out = set(names[fold::FOLDS]), workdir / f"fold{fold}"
        second_stage(untested, [only(chapman, set(names) - held_out), *rest], base, out)
        parts.append(answers(Model(out, "fold"), only(chapman, held_out)))
    return common_labels(chapman[1].labels, parts)


def print_card(chapman, before):
    card = open_model().card
    fold_10 = card.metrics["test"]
    keys = ("records", "refused", "macro_auc", "calibration_error", "violations_before_decoding")
    print("Fold 10:", {key: fold_10[key] for key in keys}, fold_10["intervals"]["macro_auc"])
    print(
        f"Chapman, {len(chapman)} labels: {macro_auc(chapman):.4f}; first stage alone {macro_auc(before):.4f}"
    )

    keys = ("positives", "auc", "sensitivity", "precision")
    print("\n| Label | Name | Threshold" + " | Positives | AUC | Sensitivity | Precision" * 2 + " |")
    print("|---" * 11 + "|")
    for term in card.terms:
        cells = [term.label, term.name, f"{card.thresholds[term.label]:.2f}"]
        for row in (fold_10["labels"][term.label], chapman.get(term.label)):
            cells += [figure(row[key]) if row else "" for key in keys]
        print("|", " | ".join(cells), "|")

    print(
        "\n| Group | Recordings | Labels | Macro AUC | Everyone's | Macro F1 | Everyone's |\n"
        + "|---" * 7
        + "|"
    )
    for name, row in fold_10["groups"].items():
        cells = [figure(part[key]) for key in ("macro_auc", "macro_f1") for part in (row, row["everyone"])]
        print("|", " | ".join([name, str(row["records"]), str(row["labels"]), *cells]), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--base", type=Path, default=Path("build/starter-base"))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        ptb_xl, others = open_all(arguments.data, Path(scratch))
        base = first_stage(ptb_xl, arguments.base)
        before = common_labels(base.labels, [answers(base, others[0])])
        print_card(cross_validate(ptb_xl, others, base, Path(scratch)), before)


if __name__ == "__main__":
    main()
