"""Settles, with no solver, what depends on a few small unknowns only, as a tile's size does on the dtype.

Such a term is written out as a table of its values. Two terms with one table are the same, whatever their formulas.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from ..symbolic import terms as T
from ..symbolic.terms import Bool, Int, Term

_MOST_ROWS = 128


class _Table(NamedTuple):
    unknowns: tuple[Term, ...]
    values: tuple[int, ...]  # for each combination of their values, the last varying fastest


class Tables:
    def __init__(self) -> None:
        self._seen: set[Term] = set()
        self._plain: dict[Term, Any] = {}  # what each term is written as
        self._tables: dict[Term, _Table] = {}
        self._first_with: dict[tuple[bool, _Table], Term] = {}

    def never(self, condition: Bool) -> bool:
        """True only if the condition holds for no values of its unknowns."""
        for term in T.walk([condition], self._seen):
            self._plain[term] = self._rewritten(term)
        return (self._plain[condition] if isinstance(condition, Term) else condition) is False

    def _rewritten(self, term: Term) -> Any:
        if term.op not in ("var", "search"):
            args = tuple([self._plain[arg] if isinstance(arg, Term) else arg for arg in term.args])
            if term.op in ("le", "eq"):
                term = _comparison(term.op, *args)
            elif args != term.args:
                term = T.BUILD[term.op](*args)
        if not isinstance(term, Term) or term in self._tables:
            return self._first_with[term.is_bool, self._tables[term]] if isinstance(term, Term) else term
        table = self._table(term)
        if table is None:
            return term
        if len(set(table.values)) == 1:
            return table.values[0]
        if term.is_bool and term.op != "not" and any(unknown.is_bool for unknown in table.unknowns):
            table = _Table((term,), _values(term))  # this keeps the tables of the numbers that it decides small
        self._tables[term] = table
        return self._first_with.setdefault((term.is_bool, table), term)

    def _table(self, term: Term) -> _Table | None:
        operands = [arg for arg in term.args if isinstance(arg, Term)]
        only_flags = term.op in ("and", "or") and all(self._is_flag(arg) for arg in operands)
        if term.op not in ("var", "search") and not only_flags and all(arg in self._tables for arg in operands):
            unknowns = sorted({u for arg in operands for u in self._tables[arg].unknowns}, key=lambda u: u.id)
            if math.prod(len(_values(unknown)) for unknown in unknowns) <= _MOST_ROWS:
                compute: Callable[..., int] = T.BUILD[term.op]
                columns = [self._column(arg, tuple(unknowns)) for arg in term.args]
                return _Table(tuple(unknowns), tuple(map(compute, *columns)))
        # A condition that cannot be written out counts as an unknown of its own, which can only lose a proof.
        if term.is_bool or (term.op == "var" and term.hi - term.lo < _MOST_ROWS):
            return _Table((term,), _values(term))
        return None

    def _is_flag(self, term: Term) -> bool:
        return term not in self._tables or self._tables[term].unknowns[0].is_bool

    def _column(self, arg: Any, unknowns: tuple[Term, ...]) -> Any:
        """The values of an operand, for each combination of the values of these unknowns."""
        if not isinstance(arg, Term):
            return [arg] * math.prod(len(_values(unknown)) for unknown in unknowns)
        table = self._tables[arg]
        if table.unknowns == unknowns:
            return table.values
        rows = [0]
        for unknown in unknowns:
            step = 0
            if unknown in table.unknowns:
                step = math.prod(len(_values(later)) for later in table.unknowns[table.unknowns.index(unknown) + 1 :])
            rows = [row + step * k for row, k in product(rows, range(len(_values(unknown))))]
        return [table.values[row] for row in rows]


def _comparison(op: str, a: Any, b: Any) -> Any:
    """One way to write it. An input's size is at most the output's, so `>=` between them is `==`."""
    if op == "le" and _at_most(a, b):
        return True
    if op == "le" and not _at_most(b, a):
        return T.le(a, b)
    return T.eq(*sorted((a, b), key=lambda side: side.id if isinstance(side, Term) else -1))


def _at_most(a: Int, b: Int, depth: int = 24) -> bool:
    """Whether that is plain from their ranges, or factor by factor."""
    if a is b or T.bounds(a)[1] <= T.bounds(b)[0]:
        return True
    if not isinstance(a, Term) or not isinstance(b, Term) or not depth:
        return False
    if a.op == "ite" and b in a.args[1:]:
        return all(T.bounds(arm)[1] <= b.lo for arm in a.args[1:] if arm is not b)
    if a.op == b.op == "mul" and all(T.bounds(factor)[0] >= 0 for factor in a.args):
        return all(_at_most(x, y, depth - 1) for x, y in zip(a.args, b.args))
    return False


def _values(unknown: Term) -> tuple[int, ...]:
    return (False, True) if unknown.is_bool else tuple(range(unknown.lo, unknown.hi + 1))
