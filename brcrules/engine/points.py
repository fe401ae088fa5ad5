"""Sample points of a setting. They show cheaply that a goal is false, and never that one is true."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ..errors import BrcError
from ..symbolic import terms as T
from ..symbolic.arrays import Values
from ..symbolic.naming import Naming
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int, Term

Point = dict[Term, int]
Counters = tuple[tuple[Term, Int], ...]  # local unknowns, each with what it stays below

_UNBOUNDED = 4  # for a counter that no hypothesis bounds


class Points:
    """`draw` gives values for the unknowns that meet the setting's facts. It is called only if they are needed."""

    def __init__(self, draw: Callable[[], Iterable[Point]], naming: Naming) -> None:
        self._draw, self._unfold = draw, Rewriter(dict(naming.originals))
        self._values: dict[Counters, tuple[Values, dict[Term, Any]]] = {}

    @cached_property
    def _rows(self) -> list[Point]:
        return list(self._draw())

    def where(self, conditions: Sequence[Bool]) -> Point | None:
        """A point that meets all the conditions, if one does."""
        unfolded = [part for test in conditions for part in T.conjuncts(self._unfold(test))]
        if not self._rows:
            return None
        try:
            values, counters = self._with(_counters(unfolded))
            meets = np.ones(len(self._rows), bool)
            for test in unfolded:
                meets &= values.of(test)
                if not meets.any():
                    return None
        except (BrcError, KeyError):  # a search that is too long, or an unknown that has no value here
            return None
        row = int(meets.argmax())
        return self._rows[row] | {counter: int(drawn[row]) for counter, drawn in counters.items()}

    def _with(self, counters: Counters) -> tuple[Values, dict[Term, Any]]:
        """The points, each with values for these counters: at the ends of their ranges, or anywhere between."""
        if counters not in self._values:
            if counters:
                (values, drawn), (counter, bound) = self._with(counters[:-1]), counters[-1]
                size, random = len(self._rows), np.random.default_rng(len(counters))
                count = np.broadcast_to(values.of(T.maximum(T.minimum(bound, counter.hi), 1)), size).astype(np.int64)
                options: list[Any] = [0, 1, 2, count - 2, count - 1, count - 1, random.integers(0, count)]
                chosen = np.choose(random.integers(0, len(options), size), options).clip(0, count - 1)
                self._values[counters] = values.extended({counter: chosen}), drawn | {counter: chosen}
            else:
                self._values[counters] = _values_of(self._rows), {}
        return self._values[counters]


def meeting(points: list[Point], test: Bool, or_all: bool = True) -> list[Point]:
    """Those at which a condition holds. If it cannot be evaluated, all of them, or else none."""
    try:
        return list(compress(points, np.broadcast_to(_values_of(points).of(test), len(points)))) if points else []
    except (BrcError, KeyError):
        return points if or_all else []


def _values_of(points: list[Point]) -> Values:
    return Values({unknown: np.array([point[unknown] for point in points]) for unknown in points[0]})


def _counters(conditions: Sequence[Bool]) -> Counters:
    """In an order in which each bound mentions only the counters before it."""
    local = [test for test in conditions if isinstance(test, Term) and T.is_local(test)]
    bounds: dict[Term, Int] = {}
    for test in local:
        if test.op == "not" and test.args[0].op == "le":
            bound, counter = test.args[0].args
            if T.is_local(counter) and counter.op == "var":
                bounds.setdefault(counter, bound)
    waiting = [term for term in T.walk(local) if term.op == "var" and T.is_local(term)]
    ordered: list[tuple[Term, Int]] = []
    while waiting:
        free = (c for c in waiting if not any(T.depends_on(bounds.get(c), other) for other in waiting))
        counter = next(free, None)
        ordered.append((waiting[0], _UNBOUNDED) if counter is None else (counter, bounds.get(counter, _UNBOUNDED)))
        waiting.remove(ordered[-1][0])
    return tuple(ordered)
