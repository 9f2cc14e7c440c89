"""Train the starter model, and put it in the package.

    python -m scripts.train_starter DATA [--base BUNDLE]

DATA/ptb-xl holds `records100/` and a label table: the publisher's `ptbxl_database.csv`, or a `labels.csv`
with the columns `snomed`, `superclass`, `subclass`, `rhythm` and `form`. DATA/cinc holds a folder for each
of the Challenge's sources. The first stage, which sees PTB-XL alone, is kept in --base and reused.
"""

import argparse
import shutil
from dataclasses import replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

from ml.arrays import PRESENT
from ml.inference.bundle import STARTER, write_card
from ml.inference.card import Card
from ml.inference.model import Model
from ml.rules.builtin import built_in
from ml.training.hooks import Hooks
from ml.training.pipeline import train_bundle
from ml.training.settings import TrainSettings
from scripts.starter_data import MEANS_OTHERWISE, Labelled, join, only, open_challenge, open_ptb_xl

FIRST_EPOCHS, SECOND_EPOCHS = 16, 2
REPEATS = 10
"""How often an epoch of the second stage shows each of the Challenge's recordings."""
FLUTTER_EXTRA = 2
"""Chapman's flutters count this many times more. They are few, and easily taken for fibrillation."""
REHEARSED = 3
"""Beside them it shows one in this many of PTB-XL's, so that the first stage is not forgotten."""
NOTES = [
    "For research and decision support. Not a certified medical device, and not validated for children.",
    "Trained on folds 1 to 8 of PTB-XL (Wagner et al. 2020), and on Chapman-Shaoxing (Zheng et al. 2020), "
    "Ningbo, Georgia and CPSC recordings of the PhysioNet/CinC Challenges; all from PhysioNet, CC BY 4.0.",
    "Calibration and thresholds come from PTB-XL's fold 9, and the test figures from fold 10.",
    "NSR, SB and STach are derived from PTB-XL's sinus statements and the measured rate (60 and 100 bpm).",
    "It cannot detect ST elevation, acute infarction, second- or third-degree AV block, ventricular or "
    "supraventricular tachycardia, the Brugada pattern or hyperkalaemia.",
]


def fit(data: Labelled, epochs: int | None, out: Path, init: Model | None) -> Card:
    with TemporaryDirectory() as workdir:
        settings, rules = TrainSettings("bce", epochs=epochs), built_in("cardiology")
        return train_bundle(*data, rules, settings, out, Path(workdir), init, Hooks())


def first_stage(ptb_xl: Labelled, base: Path) -> Model:
    if not base.exists():
        fit(ptb_xl, FIRST_EPOCHS, base, None)
    return Model(base, "ptb-xl")


def second_stage(ptb_xl: Labelled, others: list[Labelled], base: Model, out: Path) -> Card:
    rows = enumerate(zip(ptb_xl[1].records, ptb_xl[1].splits, strict=True))
    kept = {name for row, (name, split) in rows if split != "train" or row % REHEARSED == 0}
    repeated = [*others, *[with_flutter(others[0])] * FLUTTER_EXTRA] * REPEATS
    return fit(join([only(ptb_xl, kept), *repeated]), SECOND_EPOCHS, out, base)


def with_flutter(data: Labelled) -> Labelled:
    label_set = data[1]
    present = label_set.states[:, label_set.labels.index("AFL")] == PRESENT
    return only(data, set(compress(label_set.records, present)))


def open_all(data: Path, workdir: Path) -> tuple[Labelled, list[Labelled]]:
    """PTB-XL, and the Challenge's sources, Chapman first."""
    ptb_xl = open_ptb_xl(data / "ptb-xl", workdir)
    return ptb_xl, [open_challenge(data / "cinc" / name, workdir, ptb_xl[1]) for name in MEANS_OTHERWISE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--base", type=Path, default=Path("build/starter-base"))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        ptb_xl, others = open_all(arguments.data, Path(scratch))
        out = Path(scratch, "starter")
        card = second_stage(ptb_xl, others, first_stage(ptb_xl, arguments.base), out)
        write_card(out, replace(card, notes=NOTES))
        shutil.copytree(out, STARTER, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
