"""The values of terms at one point, which for a few cases is far quicker than arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from ...errors import BrcError
from ...symbolic.arrays import Program
from ...symbolic.operators import OPERATORS
from ...symbolic.terms import Bool, Term

_APPLY: dict[str, Callable[..., Any]] = {name: one.apply for name, one in OPERATORS.items()}
_APPLY.update({"le": operator.le, "eq": operator.eq, "not": operator.not_})
_FEW_PASSES, _MOST_PASSES = 3, 1 << 20


class NoValueHere(Exception):
    """A term has an unknown that was not given, or a search that is too long."""


class AtPoint:
    def __init__(self, values: Mapping[Term, Any]) -> None:
        self._known: dict[Term, Any] = dict(values)

    def meets(self, conditions: Iterable[Bool]) -> bool:
        return all(map(self.of, conditions))

    def with_value(self, unknown: Term, value: int) -> AtPoint:
        other = AtPoint({})
        other._known = {term: known for term, known in self._known.items() if not term.unknowns & unknown.unknowns & ~1}
        other._known[unknown] = value
        return other

    def of(self, root: Any) -> Any:
        known = self._known
        if type(root) is not Term:
            return root
        stack = [root]
        while stack:
            term = stack[-1]
            if term in known:
                stack.pop()
            elif (needed := self._step(term)) is not None:
                stack.append(needed)
        return known[root]

    def _step(self, term: Term) -> Term | None:
        """Work the term out, or else give an operand that is needed first. An arm that is not taken is left alone."""
        known, op, values = self._known, term.op, []
        if op == "var":
            raise NoValueHere
        operands = term.args[:1] if op in ("ite", "search") else term.args
        for operand in operands:
            if type(operand) is Term and operand not in known:
                return operand
            values.append(known[operand] if type(operand) is Term else operand)
            if op in ("and", "or") and bool(values[-1]) == (op == "or"):
                break
        if op == "ite":
            arm = term.args[1 if values[0] else 2]
            if type(arm) is Term and arm not in known:
                return arm
            known[term] = known[arm] if type(arm) is Term else arm
        elif op == "search":
            known[term] = self._first(term, values[0])
        else:
            known[term] = bool(values[-1]) if op in ("and", "or") else _APPLY[op](*values)
        return None

    def _first(self, search: Term, count: int) -> int:
        """A search that does not stop at once is run on arrays."""
        _, index, stop = search.args
        for k in range(min(count, _FEW_PASSES)):
            if self.with_value(index, k).of(stop):
                return k
        if count <= _FEW_PASSES:
            return count
        program = _program(search)
        try:
            return int(program.run({unknown: self.of(unknown) for unknown, _ in program.inputs})[0])
        except BrcError:
            raise NoValueHere from None


@lru_cache(maxsize=256)
def _program(search: Term) -> Program:
    return Program([search], passes=_MOST_PASSES)
