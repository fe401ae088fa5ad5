"""Decides what follows from broadcasting alone, such as that two extents which are not 1 are equal.

InferShape works out an extent such as `a == 1 ? b : a`, and tests that the inputs agree. Followed blindly, that
leaves a nest of choices in every later term, and a refusal that no case meets in every later guard.

An axis has few patterns: its extent is 0, 1 or more, and each input repeats it or not. A term that only compares and
chooses among that axis's extents is evaluated in each pattern, which needs no solver.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from ...symbolic import terms as T
from ...symbolic.rewriting import substitution
from ...symbolic.terms import Bool, Int, Term

_CHOOSING = {"ite", "min", "max", "le", "eq", "not", "and", "or"}
_MOST_FLAGS = 4


class Axes:
    """`shapes` have their last axes in common with `extents`. An item is the extent, or `ite(flag, 1, extent)`."""

    def __init__(self, extents: Sequence[Int], shapes: Sequence[Sequence[Int]], facts: Sequence[Bool]) -> None:
        self._axes: dict[Term, _Axis | None] = {}
        for back, extent in enumerate(reversed(extents), 1):
            if isinstance(extent, Term) and extent.op == "var" and extent.lo < 2:
                column = [shape[-back] for shape in shapes if len(shape) >= back]
                flags = [x.args[0] for x in column if isinstance(x, Term) and x.op == "ite"]
                if len(flags) <= _MOST_FLAGS:
                    self._axes |= dict.fromkeys([extent, *flags], _Axis(extent, flags, column, facts))

    def _axis(self, term: Term) -> _Axis | None:
        """The one axis that the term is about, if it has no arithmetic."""
        if term not in self._axes:
            self._axes[term] = None
            if term.op in _CHOOSING and term.unknowns.bit_count() <= _MOST_FLAGS + 1:
                axes = {self._axis(arg) for arg in term.args if isinstance(arg, Term)}
                self._axes[term] = axes.pop() if len(axes) == 1 else None
        return self._axes[term]

    def plain(self, x: Term) -> Int:
        """The first term seen that always equals it, such as the output's extent or an input's."""
        if (axis := self._axis(x)) is None:
            return x
        if x.is_bool and len(values := set(axis.table(x))) == 1 and isinstance(value := values.pop(), bool):
            return value
        return axis.known.setdefault((x.is_bool, *axis.table(x)), x)

    def truth(self, condition: Term, guard: Sequence[Bool]) -> bool | None:
        """Whether it holds in every pattern that the guard allows, or in none."""
        if (axis := self._axis(condition)) is None:
            return None
        tables = [axis.table(test) for test in guard if isinstance(test, Term) and self._axis(test) is axis]
        values = {value for value, *tests in zip(axis.table(condition), *tables) if False not in tests}
        return values.pop() if values in ({True}, {False}) else None


class _Axis:
    def __init__(self, extent: Term, flags: list[Term], column: list[Int], facts: Sequence[Bool]) -> None:
        sizes = [*range(extent.lo, min(extent.hi, 1) + 1), *[T.var("<2 or more>", 2, extent.hi)] * (extent.hi > 1)]
        settings = product(sizes, *[(False, True)] * len(flags))
        patterns = (substitution(dict(zip([extent, *flags], setting))) for setting in settings)
        bits = sum(unknown.unknowns for unknown in (extent, *flags))
        own = [fact for fact in facts if isinstance(fact, Term) and not fact.unknowns & ~bits]
        self._patterns = [at for at in patterns if not any(at(fact) is False for fact in own)]
        self._tables: dict[Term, tuple[Any, ...]] = {}
        tests = [*(T.eq(x, 1) for x in (*column, extent)), *flags]
        usual = (*column, extent, *tests, *map(T.not_, tests))
        self.known = {(x.is_bool, *self.table(x)): x for x in usual if isinstance(x, Term)}

    def table(self, term: Term) -> tuple[Any, ...]:
        if term not in self._tables:
            self._tables[term] = tuple(at(term) for at in self._patterns)
        return self._tables[term]
