from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.rules.builtin import built_in
from ml.rules.exclusions import allow, exclude, find_exclusions
from ml.rules.language import parse
from tests.brute_force import LABELS, worlds

SHAPES = [
    "{} -> not ({} or {})",
    "{} or {} -> not ({} or {})",
    "not ({} and {})",
    "{} -> not {} and not {}",
    "at most one of ({}, {}, {}, {})",
]
MIXED = ["{} -> {}", "exactly one of ({}, {}, {})", "{} and qrs_ms >= 120 -> not {}"]


def rule_sets(shapes):
    rule = st.builds(
        lambda shape, labels: shape.format(*labels), st.sampled_from(shapes), st.permutations(LABELS)
    )
    return st.lists(rule, max_size=4).map("\n".join).map(parse)


def never_together(rule_set, labels=LABELS):
    possible = [present for present, _ in worlds(rule_set.rules)]
    pairs = map(frozenset, combinations(labels, 2))
    return {pair for pair in pairs if not any(pair <= present for present in possible)}


pairs = st.permutations(LABELS).map(lambda labels: tuple(labels[:2]))


@given(rule_sets(SHAPES + MIXED))
def test_the_pairs_are_those_that_brute_force_never_finds_together(rule_set):
    found = {frozenset(exclusion.labels) for exclusion in find_exclusions(rule_set)}
    assert found == never_together(rule_set, rule_set.labels)


@given(rule_sets(SHAPES), pairs)
def test_an_edit_changes_its_pair_and_no_other(rule_set, pair):
    before = never_together(rule_set)
    assert never_together(allow(rule_set, pair)) == before - {frozenset(pair)}
    assert never_together(exclude(rule_set, pair)) == before | {frozenset(pair)}


def test_a_pair_names_the_rules_that_state_it():
    found = find_exclusions(parse("one: A -> B\ntwo: B -> not C\nthree: not (C and B)"))
    assert {exclusion.labels: exclusion.rules for exclusion in found} == {
        ("A", "C"): [],
        ("B", "C"): ["two", "three"],
    }


def test_allowing_a_pair_keeps_names_comments_and_other_lines():
    text = '# Above.\n"no #1":  A or B -> not (C or D)  # Why.\n"no #1-2":   E → ¬A\nyields: C\n'
    assert allow(parse(text), ("C", "A")).text.splitlines() == [
        "# Above.",
        '"no #1": A -> not D  # Why.',
        '"no #1-3": B -> not (C or D)',
        '"no #1-2":   E → ¬A',
        "yields: C",
    ]


def test_allowing_what_was_just_excluded_gives_the_text_back():
    rules, pair = built_in("cardiology"), ("potted plant", "<script>")
    edited = exclude(rules, pair)
    assert edited.text == rules.text + '"potted plant" -> not "<script>"\n'
    assert allow(edited, pair).text == rules.text


@pytest.mark.parametrize(
    ("text", "lines"), [("A -> C\nD -> E\nC -> not B", [1, 3]), ("D -> E\nexactly one of (A, B, C)", [2])]
)
def test_a_pair_that_another_kind_of_rule_excludes_is_refused(text, lines):
    with pytest.raises(InputError, match="Edit the text") as refusal:
        allow(parse(text), ("A", "B"))
    assert sorted(refusal.value.details["lines"]) == lines
