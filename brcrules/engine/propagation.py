"""Simplifies hypotheses by each other. In a table, "none of the earlier rules" often comes down to one plain fact."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term

_JOINS = ("and", "or", "not")
_MOST_ROUNDS = 3


def propagated(tests: Sequence[Term]) -> list[Term] | None:
    """Conditions that together say the same, or None if they contradict each other."""
    current = list(tests)
    for _ in range(_MOST_ROUNDS):
        compound = [test for test in current if _is_compound(test)]
        if not compound:
            break
        plain = [test for test in current if test not in compound]
        known: dict[Term, int] = {test.args[0] if test.op == "not" else test: test.op != "not" for test in plain}
        for subject in dict.fromkeys(subject for test in compound for subject in _subjects(test)):
            about = [test for test in current if subject in _subjects(test)]
            guesses = {value: known | {subject: value} for value in sorted(subject.values or ())}
            left = [value for value, guess in guesses.items() if _may_hold(about, guess)]
            if not left:
                return None
            if len(left) == 1:
                known[subject] = left[0]
                plain = [test for test in plain if test not in about or _reduced(test, known, {}) is not True]
                plain.append(T.condition("eq", subject, left[0]))
        parts = _parts(compound, known)
        if any(part is False for part in parts):
            return None
        simpler = list(dict.fromkeys([*plain, *(part for part in parts if isinstance(part, Term))]))
        if set(simpler) == set(current):
            break
        current = simpler
    return current


def _may_hold(tests: Sequence[Term], known: dict[Term, int]) -> bool:
    parts = _parts(tests, known)
    return not any(part is False or T.not_(part) in parts for part in parts)


def _parts(tests: Sequence[Term], known: dict[Term, int]) -> list[Bool]:
    done: dict[Term, Bool] = {}
    return [part for test in tests for part in T.conjuncts(_reduced(test, known, done))]


def _is_compound(test: Term) -> bool:
    return (test.args[0] if test.op == "not" else test).op in _JOINS


@lru_cache(maxsize=4096)
def _subjects(test: Term) -> tuple[Term, ...]:
    """The terms with few values that the test compares with a constant."""
    if test.op in _JOINS:
        return tuple(dict.fromkeys(subject for part in test.args for subject in _subjects(part)))
    return test.args[:1] if test.op == "eq" and not isinstance(test.args[1], Term) and test.args[0].values else ()


def _reduced(test: Term, known: dict[Term, int], done: dict[Term, Bool]) -> Bool:
    """It looks no further down than the comparisons. Conditions share their parts, so `done` remembers them."""
    if test.op == "eq" and test.args[0] in known and not isinstance(test.args[1], Term):
        return bool(known[test.args[0]] == test.args[1])
    if test in known:
        return bool(known[test])
    if test.op not in _JOINS:
        return test
    if test not in done:
        parts = tuple([_reduced(part, known, done) for part in test.args])
        done[test] = test if parts == test.args else T.BUILD[test.op](*parts)
    return done[test]
