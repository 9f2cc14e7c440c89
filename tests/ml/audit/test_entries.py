"""The audit on made-up predictions, as of a network that has learned the noise too."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit, softmax
from sklearn.metrics import average_precision_score

from ml.audit.corrections import accept, choose
from ml.audit.entries import rank_records
from ml.labels.label_set import LabelSet, Term
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.training.noise import pairflip, symmetric

NO_RULES = parse("")


def audit(states, logits, rules=NO_RULES, **measurements):
    count, labels = states.shape
    terms = tuple(Term(label, label) for label in "abcdefgh"[:labels])
    label_set = LabelSet(
        "own", terms, tuple(map(str, range(count))), states, (None,) * count, (None,) * count
    )
    return label_set, rank_records(label_set, np.arange(count), logits, rules, measurements)


def one_label_each(count=2000, labels=8):
    """True probabilities, and labels drawn from them."""
    random = np.random.default_rng(0)
    probabilities = softmax(7 * random.normal(size=(count, labels)), 1)
    return probabilities, random.multinomial(1, probabilities).astype(np.int8)


@pytest.mark.parametrize(
    ("noise", "spread"),
    [(symmetric, (1 - np.eye(8)) / 7), (pairflip, np.roll(np.eye(8), 1, 1))],
    ids=["sym", "pair"],
)
def test_it_ranks_nearly_as_well_as_knowing_the_truth_and_accepting_helps(noise, spread):
    probabilities, truth = one_label_each()
    noisy, expected = noise(truth, 0.2, 0), probabilities @ (0.8 * np.eye(8) + 0.2 * spread)
    label_set, entries = audit(noisy, logit(expected))
    wrong = (noisy != truth).any(1)
    best_possible = average_precision_score(wrong, 1 - (0.8 * probabilities / expected)[noisy == 1])
    ranked = wrong[[int(entry.record) for entry in entries]]
    assert average_precision_score(ranked, [entry.score for entry in entries]) > best_possible - 0.03
    assert (accept(label_set, entries).states != truth).any(1).mean() < 0.7 * wrong.mean()
    assert (label_set.states == noise(truth, 0.2, 0)).all()


def test_the_one_plain_mistake_in_a_small_label_set_is_corrected():
    truth = np.eye(4, dtype=np.int8)[np.arange(80) % 4]
    states = truth.copy()
    states[0] = truth[1]
    label_set, entries = audit(states, 6 * (2.0 * truth - 1) + np.random.default_rng(0).normal(size=(80, 4)))
    assert (accept(label_set, entries).states == truth).all()


def test_a_broken_rule_comes_first_and_the_unexpected_side_goes():
    probabilities, states = one_label_each(300, 3)
    states[7], probabilities[7] = [1, 1, 0], [0.02, 0.97, 0.01]
    _, entries = audit(states, logit(probabilities.clip(1e-4, 1 - 1e-4)), parse("apart: a -> not b"))
    first = entries[0]
    assert (first.record, first.suspect, first.suggested, first.rules) == ("7", ["a"], ["b"], ["apart"])
    assert first.reason == (
        "The labels break apart. A network that never saw this patient puts a, which is given, at 2%."
    )
    assert choose(entries, ["7", entries[-1].record], None) == choose(entries, None, 1) == [first]


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 4))
@settings(max_examples=25)
def test_corrections_obey_the_rules_and_leave_what_was_not_assessed(seed, count, labels):
    random = np.random.default_rng(seed)
    states = random.integers(-1, 2, (count, labels), np.int8)
    states[:, 0], states[0, 0] = abs(states[:, 0]), 1
    qrs_ms = random.choice([90, 140, np.nan], count)
    rules = parse("a -> not b\nc -> d\nb -> qrs_ms >= 120")
    label_set, entries = audit(states, 9 * random.normal(size=states.shape), rules, qrs_ms=qrs_ms)
    corrected = accept(label_set, entries).states
    assert not Decoder(rules, label_set.labels).violations(corrected, {"qrs_ms": qrs_ms}).any()
    assert ((corrected == -1) == (states == -1)).all()
    for entry in entries:
        assessed = {
            label for label, s in zip(label_set.labels, states[int(entry.record)], strict=True) if s >= 0
        }
        assert set(entry.suspect + entry.suggested) <= assessed
    scores = [entry.score for entry in entries]
    assert scores == sorted(scores, reverse=True)
