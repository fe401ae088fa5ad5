"""Settles what depends on one axis of broadcast inputs, by trying each way in which that axis can look.

InferShape works out an extent such as `a == 1 ? b : a`, and tests that the inputs agree. Followed blindly, that
leaves a nest of choices in every later term, and a refusal that no case meets in every later guard.

A term that only compares and chooses among the axis's extent and constants of at most 1 treats all extents from 2
up alike. So its values where the extent is 0, 1 and 2, with each set of inputs repeating, tell all about it.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from .inputs import Inputs
from .point import AtPoint

_CHOOSING = {"var", "ite", "min", "max", "le", "eq", "not", "and", "or"}
_MOST_FLAGS = 4


class _Axis:
    def __init__(self, extent: Term, column: Sequence[Term], facts: Sequence[Bool]) -> None:
        """`column` has the extents of the inputs that may repeat here."""
        flags = [x.args[0] for x in column]
        self.unknowns = extent.unknowns | sum({flag.unknowns for flag in flags})
        own = [fact for fact in facts if self.has(fact) and _only_chooses(fact)]
        sizes = range(extent.lo, min(extent.hi, max(extent.lo, 2)) + 1)
        ways = itertools.product(sizes, *[(False, True)] * len(flags))
        points = (AtPoint(dict(zip((extent, *flags), way))) for way in ways)
        self._points = [point for point in points if point.meets(own)]
        self._tables: dict[Term, tuple[Any, ...] | None] = {}
        self.plain = {self.table(x): x for x in (*column, extent)}

    def has(self, x: Any) -> bool:
        return isinstance(x, Term) and not x.unknowns & ~self.unknowns

    def table(self, x: Term) -> tuple[Any, ...] | None:
        if x not in self._tables:
            self._tables[x] = tuple(point.of(x) for point in self._points) if _only_chooses(x) else None
        return self._tables[x]


def _only_chooses(x: Any) -> bool:
    terms = list(T.walk([x]))
    constants = (arg for term in terms if term.op != "var" for arg in term.args if not isinstance(arg, Term))
    return all(term.op in _CHOOSING for term in terms) and all(constant <= 1 for constant in constants)


class Axes:
    def __init__(self, inputs: Inputs) -> None:
        self._axes = []
        for back, extent in enumerate(reversed(inputs.extents), 1):
            column = [shape[-back] for shape in inputs.shapes if len(shape) >= back]
            repeating = [x for x in column if isinstance(x, Term) and x.op == "ite" and x.args[0].op == "var"]
            if isinstance(extent, Term) and extent.op == "var" and 0 < len(repeating) <= _MOST_FLAGS:
                self._axes.append(_Axis(extent, repeating, inputs.facts))

    def _of(self, x: Term) -> _Axis | None:
        return next((axis for axis in self._axes if axis.has(x)), None)

    def plain(self, x: Int) -> Int:
        """The output's extent or an input's, if x always equals it; else x."""
        if isinstance(x, Term) and not x.is_bool and (axis := self._of(x)) and (table := axis.table(x)):
            return axis.plain.get(table, x)
        return x

    def truth(self, condition: Bool, guard: Sequence[Bool]) -> bool | None:
        """Whether the condition holds wherever the guard does, or None if that is not plain."""
        if not isinstance(condition, Term) or not (axis := self._of(condition)) or not (table := axis.table(condition)):
            return None
        known = [other for test in guard if isinstance(test, Term) and axis.has(test) and (other := axis.table(test))]
        found = {bool(value) for value, *holding in zip(table, *known) if all(holding)}
        return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=4)
def axes_of(inputs: Inputs) -> Axes:
    return Axes(inputs)
