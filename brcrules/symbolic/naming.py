"""Gives the hard parts of named values unknowns of their own, so that a proof can leave their definitions closed.

Sums and products stay in view. A quotient, a minimum or a search becomes an unknown with the value's name and
roughly its range. A proof that never opens the definition holds whatever the definition is.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from . import terms as T
from .rewriting import Rewriter
from .terms import Int, Term

_NARROW = 64  # a term with no more values than this may be taken case by case, so it stays in view


class Naming:
    """`definitions` has the term behind each new unknown. It mentions only the unknowns made before it.

    `values` come in the order of evaluation. A choice whose condition tests one of `selectors` stays in view,
    since a proof by cases will decide it.
    """

    def __init__(self, values: Iterable[tuple[str, Int]] = (), selectors: Collection[Term] = ()) -> None:
        self._selectors = frozenset(selectors)
        self._seen: set[Term] = set()
        unknowns: dict[Term, Term] = {}
        for name, value in values:
            for number, part in enumerate(self._hard_parts(value)):
                label = name if part is value else f"{name}#{number}"
                unknowns[part] = T.stand_in(label, *_rough_range(part), part.axes)
        if len(set(unknowns.values())) < len(unknowns):
            raise ValueError("two values have one name")
        self.fold = Rewriter(dict(unknowns))
        self.originals = {unknown: part for part, unknown in unknowns.items()}
        self.definitions: dict[Term, Int] = {
            unknowns[part]: T.BUILD[part.op](*map(self.fold, part.args)) for part in sorted(unknowns, key=_age)
        }

    def _hard_parts(self, value: Any) -> Iterator[Term]:
        waiting = [value]
        while waiting:
            term = waiting.pop()
            if not isinstance(term, Term) or term in self._seen or term.op == "var" or term.hi - term.lo <= _NARROW:
                continue
            self._seen.add(term)
            if term.values:
                continue
            if self._stays_in_view(term):
                waiting += term.args[-2:]
            else:
                yield term

    def _stays_in_view(self, term: Term) -> bool:
        if term.op == "ite":
            tests = T.conjuncts(term.args[0])
            by_cases = all(subject_of(test) in self._selectors for test in tests if isinstance(test, Term))
            return by_cases or 0 in term.args[1:] or 1 in term.args[1:]  # a stride or an extent of an input
        return term.op in ("add", "sub", "mul") and not is_opaque_sum(term)


def is_part(unknown: Term) -> bool:
    """Whether it stands for a part of a value, and not for the whole."""
    return "#" in unknown.args[0]


def _age(term: Term) -> int:
    return term.id


def _rough_range(term: Term) -> tuple[int, int]:
    """Rounded outwards, so that a small change to the definition leaves the unknown as it was."""
    low = min(term.lo, 2) if term.lo >= 0 else -(1 << (-term.lo).bit_length())
    high = max(term.hi, 0)
    return low, high if (high + 1).bit_count() == 1 else 1 << (high - 1).bit_length()


def without_not(test: Term) -> Term:
    inner: Term = test.args[0] if test.op == "not" else test
    return inner


def subject_of(test: Term) -> Term:
    """For `x == constant` where x has few values, x; for any other condition, the condition."""
    test = without_not(test)
    if test.op == "eq" and not isinstance(test.args[1], Term) and test.args[0].values:
        subject: Term = test.args[0]
        return subject
    return test


def is_opaque_sum(term: Term) -> bool:
    """A sum or a product that is more use to a proof as one value than multiplied out."""
    return is_searched_value(term) or (term.op == "mul" and is_aligned_size(term))


def is_aligned_size(product: Term) -> bool:
    """A size rounded down to some alignment. How it was rounded rarely matters."""
    a, b = product.args
    return T.rounds_down(a, b) and T.values(b) is not None


def is_searched_value(term: Term) -> bool:
    """`start + pass * step` where a search ends. Multiplied out, it would hide that a product has it as a factor."""
    if term.op != "add" or not isinstance(moved := term.args[1], Term):
        return False
    inner = moved.args[0] if moved.op == "mul" else moved
    inner = inner.args[1] if isinstance(inner, Term) and inner.op == "sub" else inner  # counted from the end
    return isinstance(inner, Term) and inner.op == "search"
