"""From spellings to labels: aliases, vocabularies, parents, and what a source does not assess."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from ml.arrays import ABSENT, NOT_ASSESSED, PRESENT, Flags, States
from ml.errors import InputError, Notice
from ml.labels.label_set import MAX_LABELS, Term
from ml.labels.options import LabelOptions, Mask, fold
from ml.labels.shapes import Source
from ml.labels.vocabulary import (
    UNCLEAR,
    detect_vocabulary,
    is_ambiguous,
    is_known,
    known_labels,
    lookup,
    parents,
)

MAX_LABEL_LENGTH = 120
OWN_SUFFIX = " (own)"
"""Keeps a spelling from being looked up."""

Columns = dict[Term, States]


@dataclass(frozen=True, eq=False)
class Assembled:
    vocabulary: str
    terms: tuple[Term, ...]
    states: States
    spellings: dict[str, list[str]]
    """The labels that each spelling was read as."""
    notes: list[Notice]


def assemble(
    sources: Sequence[Source],
    positions: Mapping[int, int],
    records: Sequence[str],
    options: LabelOptions,
    record_masks: Mapping[tuple[str, ...], Flags] | None = None,
) -> Assembled:
    """`positions` leads from each row in use to its place in `records`."""
    spelled = [_spelled_states(source, positions, len(records)) for source in sources]
    vocabularies = _vocabularies(sources, options)
    own: dict[str, Term] = {}
    columns: Columns = {}
    spellings: dict[str, list[str]] = {}
    for states, vocabulary in zip(spelled, vocabularies, strict=True):
        for spelling in sorted(states):
            terms = [_term(target, vocabulary, own) for target in options.expand(spelling)]
            spellings[spelling] = [term.label for term in terms]
            for term in terms:
                columns[term] = _either(columns.get(term), states[spelling])
    _add_parents(columns)
    _refuse_clashes(columns)

    settled = set(vocabularies)
    vocabulary = settled.pop() if len(settled) == 1 else UNCLEAR
    masks = [(mask.labels, _covered(mask, records)) for mask in options.not_assessed]
    for labels, covered in [*masks, *(record_masks or {}).items()]:
        for term in _named(labels, columns, vocabulary, options):
            columns[term] = np.where(covered, NOT_ASSESSED, columns[term]).astype(np.int8)
    kept = _named(options.only, columns, vocabulary, options) if options.only else columns
    if not kept:
        raise InputError(
            "no_labels", "No recording has any of the labels. Check the label columns in a dry run."
        )
    ordered = tuple(sorted(set(kept), key=lambda term: term.label.casefold()))
    matrix = np.stack([columns[term] for term in ordered], axis=1)
    return Assembled(vocabulary, ordered, matrix, spellings, list(_notes(own.values(), spellings)))


def _spelled_states(source: Source, positions: Mapping[int, int], count: int) -> dict[str, States]:
    """Each spelling's state in each record. Rows of one record that say 1 and 0 leave it not assessed."""
    spellings = {spelling for row in positions for spelling in source.marks[row] or ()}
    if len(spellings) > MAX_LABELS or any(len(spelling) > MAX_LABEL_LENGTH for spelling in spellings):
        raise InputError(
            "too_many_labels",
            f"The limit is {MAX_LABELS} labels of {MAX_LABEL_LENGTH} characters each. "
            "Free text is not a label: choose a column of codes with label_column.",
        )
    seen = {spelling: bytearray(count) for spelling in spellings}
    stated = np.zeros(count, bool)
    bit = {PRESENT: 1, ABSENT: 2, NOT_ASSESSED: 4}
    for row, position in positions.items():
        if (marks := source.marks[row]) is not None:
            stated[position] = True
            for spelling, state in marks.items():
                seen[spelling][position] |= bit[state]
    unnamed = np.where(stated, source.unnamed, NOT_ASSESSED)
    arrays = {spelling: np.frombuffer(bits, np.uint8) for spelling, bits in seen.items()}
    return {
        spelling: np.select(
            [bits == 0, bits & 3 == 1, bits & 3 == 2], [unnamed, PRESENT, ABSENT], NOT_ASSESSED
        ).astype(np.int8)
        for spelling, bits in arrays.items()
    }


def _vocabularies(sources: Sequence[Source], options: LabelOptions) -> list[str]:
    """Each source's own vocabulary if it shows one, or else the table's. Rows not in use count too."""
    spellings = [{spelling for marks in source.marks for spelling in marks or ()} for source in sources]
    targets = [{target for spelling in group for target in options.expand(spelling)} for group in spellings]
    overall = detect_vocabulary(set().union(*targets))
    detected = [overall if (found := detect_vocabulary(group)) == UNCLEAR else found for group in targets]
    return [options.vocabulary or s.vocabulary or found for s, found in zip(sources, detected, strict=True)]


def _term(spelling: str, vocabulary: str, own: dict[str, Term]) -> Term:
    if term := lookup(spelling, vocabulary):
        return term
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", spelling, re.IGNORECASE):
        raise InputError(
            "rounded_code",
            f"A spreadsheet has rounded a code to {spelling}. Format the column as text and enter it again.",
        )
    spelling = unicodedata.normalize("NFC", spelling)  # as rules are read
    words = re.findall(r"[^\s\x00-\x1f\x7f-\x9f]+", spelling.removesuffix(OWN_SUFFIX))
    label = re.sub(r"^(\d+)\.0+$", r"\1", " ".join(words)) or ascii(spelling)
    return own.setdefault(fold(label), Term(label, label))


def _either(first: States | None, second: States) -> States:
    """Three-valued "or"."""
    if first is None:
        return second
    return np.where((first == PRESENT) | (second == PRESENT), PRESENT, np.minimum(first, second)).astype(
        np.int8
    )


def _add_parents(columns: Columns) -> None:
    implied: Columns = {}
    for term, states in columns.items():
        for parent in parents(term):
            implied[parent] = _either(implied.get(parent), states)
    for parent, states in implied.items():
        # Where the table has the parent itself, its "not assessed" stands.
        given = columns.get(parent, states)
        columns[parent] = np.where((given == ABSENT) & (states == PRESENT), PRESENT, given).astype(np.int8)


def _refuse_clashes(columns: Columns) -> None:
    seen: dict[str, Term] = {}
    for term in columns:
        if (other := seen.setdefault(fold(term.label), term)) != term:
            raise InputError(
                "ambiguous_label",
                f"{term.label} stands for both {other.name!r} and {term.name!r}. "
                "Set vocabulary, or rename one with an alias.",
            )


def _covered(mask: Mask, records: Sequence[str]) -> Flags:
    mask.require_any(records)
    return np.array([mask.covers(name) for name in records])


def _named(spellings: Iterable[str], columns: Columns, vocabulary: str, options: LabelOptions) -> list[Term]:
    """The label set's terms among those that an option names. A name that means nothing is a slip."""
    terms = {fold(term.label): term for term in columns}
    named = []
    for spelling in (target for given in spellings for target in options.expand(given)):
        term = lookup(spelling, vocabulary)
        if found := terms.get(fold(term.label if term else spelling)):
            named.append(found)
        elif not is_known(spelling):
            near = get_close_matches(spelling, [*known_labels(), *(term.label for term in columns)], 1)
            hint = f" Did you mean {near[0]}?" if near else ""
            raise InputError(
                "unknown_label", f"{spelling!r} is not among the labels or in a vocabulary.{hint}"
            )
    return named


def _notes(own: Iterable[Term], spellings: Mapping[str, Sequence[str]]) -> Iterable[Notice]:
    for term in own:
        if is_ambiguous(term.label):
            yield Notice(
                "ambiguous_code",
                f"PTB-XL and the Challenge use {term.label} differently, and the vocabulary is unclear. "
                "It is kept as your own label, with no SNOMED code. Set vocabulary to settle it.",
            )
    read_as = {fold(spelling): labels for spelling, labels in spellings.items()}
    if read_as.get("af") == read_as.get("afib") == ["AF"]:
        yield Notice(
            "af_and_afib",
            "AF and AFIB were both read as atrial fibrillation. If AF is flutter here, alias it to AFL.",
        )
