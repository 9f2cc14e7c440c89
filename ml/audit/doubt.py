"""How much to doubt each label, from out-of-fold predictions of the labels as given.

Given labels ȳ may have come from a set y that is one mistake away: a label was moved, added or dropped. The
evidence for that is P(y | x) / P(ȳ | x), times the rate of that mistake. The rates are read off the records
that leave the least room for doubt. So a label that is often given in place of another is doubted, although a
network trained on such labels has learned to expect it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ml.arrays import ABSENT, PRESENT, Flags, Floats, Ints, States
from ml.audit.context import odds_in_context

PLAUSIBLE = 0.5
CLEAREST = 0.2
"""The shares of a label's records that look like it, and that count as beyond doubt."""
SHARPNESS = 3
"""Where mistakes follow a pattern, a label's commonest destination stands out from chance confusions."""
LEAST_RANDOM = 0.02
LEAST_RATE = 1e-3


class Doubt(NamedTuple):
    labels: Floats
    """`[records, labels]`: the evidence that a given label is wrong, or that an absent one is missing."""
    records: Floats
    """`[records]`: the evidence for any mistake. Each is roughly a probability, but may pass 1."""


def measure_doubt(logits: Floats, states: States) -> Doubt:
    present, absent = states == PRESENT, states == ABSENT
    records, given = np.nonzero(present)
    beside, swaps = odds_in_context(logits, states)
    moves = np.exp(swaps) * _move_rates(swaps, given).T[given]
    unlikely = (beside <= np.median(beside, 0)) & (present | absent)
    likely = (beside >= np.quantile(beside[present], 1 - CLEAREST)) & (present | absent)
    added, dropped = _share(present, unlikely), _share(absent, likely)

    doubts = present * added * np.exp(-beside) + absent * dropped * np.exp(beside)
    moved = moves.sum(1, keepdims=True)
    doubts[records, given] += moved[:, 0]
    totals = doubts.sum(1)
    # A label's likely source is doubted as much as the label, so that a correction changes both or neither.
    np.add.at(doubts, records, np.where(moves > moved / 2, moved, moves))
    return Doubt(doubts, totals)


def _share(cells: Flags, among: Flags) -> float:
    return float(((cells & among).sum() + 0.5) / (among.sum() + 1))


def _move_rates(swaps: Floats, given: Ints) -> Floats:
    """`[true, given]`. A row of `swaps` has the log-odds of each label against the row's given one."""
    labels = swaps.shape[1]
    own = given[:, None] == np.arange(labels)
    shares, sizes = softmax(np.where(own, 0, swaps), 1), own.sum(0)
    # Among records that look like i at all, and most clearly not like j, how many have j for each that has i?
    moved, kept = np.zeros((2, labels, labels))
    for label in np.flatnonzero(sizes):
        plausible = shares[:, label] >= np.quantile(shares[own[:, label], label], 1 - PLAUSIBLE)
        margins = np.sort(-swaps[plausible & own[:, label]], 0)
        counts = np.isfinite(margins).sum(0)
        kept[label] = np.ceil(CLEAREST / PLAUSIBLE * counts)
        bars = margins[(counts - kept[label]).astype(int), np.arange(labels)]
        moved[label] = np.bincount(given, plausible & (swaps[:, label] >= bars[given]), labels)
    rates = moved / (kept + 5)

    # For a label that the network cannot tell from others, those counts are its confusion. So the overall
    # rate, and how far mistakes follow a pattern, come from the quarter of the labels that it tells best.
    losses = rates.sum(1)
    loss = np.quantile(losses, 0.25, weights=sizes, method="inverted_cdf")
    telling = moved[(losses <= loss) & (moved.sum(1) > 1)]
    repeats = ((telling * (telling - 1)).sum(1) / (telling.sum(1) - 1)).sum() / max(telling.sum(), 1)
    chance = 1 / max(labels - 1, 2)
    patterned = np.sqrt(np.clip((repeats - chance) / (1 - chance), 0, 1))
    pattern = rates**SHARPNESS / ((rates**SHARPNESS).sum(1, keepdims=True) + 1e-30)
    # A small label set cannot show that mistakes are rarer than one in all of its labels.
    rate = loss + max(LEAST_RATE, 1 / len(given))
    return np.asarray(rate * (patterned * pattern + max(1 - patterned, LEAST_RANDOM) * chance))
