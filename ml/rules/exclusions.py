"""The pairs of labels that a rule set keeps apart, and the edits to its text that change one pair."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from ml.errors import InputError
from ml.rules.encoding import Clause, Encoding
from ml.rules.explanation import listing
from ml.rules.formula import Formula, Label, Operation, Rule, RuleSet, mentions
from ml.rules.language import parse
from ml.rules.limits import CHECK_S
from ml.rules.solver import Deadline, excluded_pairs
from ml.rules.switchboard import Switchboard

Pair = tuple[str, str]


@dataclass(frozen=True)
class Exclusion:
    labels: Pair
    rules: list[str]
    """Those that exclude the pair outright. None does if it only follows from several rules."""


def find_exclusions(rule_set: RuleSet) -> list[Exclusion]:
    labels, board = list(rule_set.labels), _board(rule_set)
    stated: dict[frozenset[int], list[str]] = {}
    for switch, clauses in board.clauses.items():
        for clause in set(map(frozenset, clauses)):
            stated.setdefault(clause, []).append(board.rules[switch].name)
    excluded = excluded_pairs(board.all_clauses(), len(labels), board.oracle.deadline)
    return [
        Exclusion((labels[i], labels[j]), stated.get(frozenset((-i - 1, -j - 1)), []))
        for i, j in np.argwhere(np.triu(excluded)).tolist()
    ]


def exclude(rule_set: RuleSet, pair: Pair) -> RuleSet:
    """With one more line, which keeps the two apart."""
    above = rule_set.text.rstrip("\n")
    return parse(f"{above}\n{_forbid(pair[:1], pair[1:])}\n".lstrip("\n"))


def allow(rule_set: RuleSet, pair: Pair) -> RuleSet:
    """With the pair taken out of each rule that does nothing but exclude pairs. Other lines stay as typed."""
    board, lines = _board(rule_set), rule_set.text.split("\n")
    taken = {rule.given_name for rule in rule_set.rules}
    for switch, rule in reversed(board.rules.items()):
        pairs = _pairs(rule, board.clauses[switch], board.encoding)
        kept = [other for other in pairs if {*other} != {*pair}]
        if len(kept) < len(pairs):
            names = _names(rule.given_name, taken)
            new = [str(Rule(formula, next(names))) for formula in _regroup(kept)]
            if new:
                new[0] += _comment(lines[rule.line - 1], rule)
            lines[rule.line - 1 : rule.line] = new
    edited = parse("\n".join(lines))
    _refuse_if_excluded(edited, pair)
    return edited


def _board(rule_set: RuleSet) -> Switchboard:
    return Switchboard(rule_set.rules, Encoding(rule_set.labels), Deadline(CHECK_S))


def _pairs(rule: Rule, clauses: Iterable[Clause], encoding: Encoding) -> list[Pair]:
    """What the rule excludes, in the order of its text. Nothing if it also says something else."""
    order = list(dict.fromkeys(atom.name for atom in mentions(rule.formula) if isinstance(atom, Label)))
    places = {-encoding.variables[label]: place for place, label in enumerate(order)}
    found = set()
    for clause in clauses:
        if len(set(clause)) != 2 or not places.keys() >= set(clause):
            return []
        found.add(tuple(sorted(places[literal] for literal in set(clause))))
    return [(order[first], order[second]) for first, second in sorted(found)]


def _regroup(pairs: Iterable[Pair]) -> list[Formula]:
    """Labels that exclude the same others share a formula."""
    excluded: dict[str, list[str]] = {}
    for first, second in pairs:
        excluded.setdefault(first, []).append(second)
    sharing: dict[tuple[str, ...], list[str]] = {}
    for first, others in excluded.items():
        sharing.setdefault(tuple(others), []).append(first)
    return [_forbid(firsts, others) for others, firsts in sharing.items()]


def _forbid(these: Sequence[str], those: Sequence[str]) -> Formula:
    def any_of(names: Sequence[str]) -> Formula:
        return Operation("or", tuple(map(Label, names))) if len(names) > 1 else Label(names[0])

    return Operation("->", (any_of(these), Operation("not", (any_of(those),))))


def _names(name: str | None, taken: set[str | None]) -> Iterator[str | None]:
    """For the rules that one rule becomes."""
    yield name
    for number in count(2):
        if name is None:
            yield None
        elif (numbered := f"{name}-{number}") not in taken:
            taken.add(numbered)
            yield numbered


def _comment(line: str, rule: Rule) -> str:
    """A quoted name may hold a `#`, so the comment starts at the first with the whole rule before it."""
    for at in (at for at, character in enumerate(line) if character == "#"):
        with suppress(InputError):
            if parse(line[:at]).rules == (rule,):
                return f"  {line[at:]}"
    return ""


def _refuse_if_excluded(rule_set: RuleSet, pair: Pair) -> None:
    board = _board(rule_set)
    facts = [board.encoding.variables[label] for label in pair if label in rule_set.labels]
    if switches := board.against(facts, list(board.rules)):
        rules = [board.rules[switch] for switch in switches]
        raise InputError(
            "not_a_plain_exclusion",
            f"{pair[0]} with {pair[1]} would still be excluded by {listing([rule.name for rule in rules])}. "
            "Edit the text to allow it.",
            {"rules": [rule.name for rule in rules], "lines": [rule.line for rule in rules]},
        )
