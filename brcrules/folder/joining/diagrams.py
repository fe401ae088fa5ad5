"""Decision diagrams for conditions and for tables of constants, so that two spellings of one logic are seen as one.

Comparisons count as unrelated atoms, so two terms with one diagram are equal, though equal terms may have two.
"""

from __future__ import annotations

import operator
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Term

_APPLY = {"add": operator.add, "eq": operator.eq, "le": operator.le}
_MOST_STEPS = 20_000  # for one term, which has no diagram if it needs more


class _Fork:
    """A diagram is one of these, or a constant. An atom is the number of a condition, and lower ones lie on top."""

    __slots__ = ("atom", "otherwise", "then")

    def __init__(self, atom: int, then: Any, otherwise: Any) -> None:
        self.atom, self.then, self.otherwise = atom, then, otherwise


class _TooLarge(Exception):
    pass


class Diagrams:
    def __init__(self) -> None:
        self._forks: dict[tuple[Any, ...], _Fork] = {}
        self._choices: dict[tuple[Any, ...], Any] = {}
        self._of: dict[Term, Any] = {}
        self._atoms: dict[Term, int] = {}
        self._steps = 0

    def of(self, x: Any) -> Any:
        """None for a number that is no table of constants. A condition's constants are 0 and 1."""
        self._steps = 0
        try:
            return self._diagram(x)
        except (_TooLarge, RecursionError):
            self._of[x] = None
            return None

    def where(self, test: Any, diagram: Any) -> Any:
        """A diagram that is the same for any two that agree wherever the diagram `test` holds."""
        self._steps = 0
        try:
            return self._choice(test, diagram, "any")
        except (_TooLarge, RecursionError):
            return diagram

    def _diagram(self, x: Any) -> Any:
        if not isinstance(x, Term):
            return int(x)
        if x not in self._of:
            self._of[x] = self._built(x)
        return self._of[x]

    def _built(self, term: Term) -> Any:
        if term.op == "eq" and term.args[0].op == "ite" and term.args[0].args[0].op == "var" and term.args[1] == 1:
            flag, then, otherwise = term.args[0].args  # an input's extent
            return self._diagram(T.ite(flag, T.eq(then, 1), T.eq(otherwise, 1)))
        if term.op in _APPLY and all(map(T.values, term.args)):
            left, right = map(self._diagram, term.args)
            if left is not None and right is not None:
                return self._applied(term.op, left, right)
        if term.op not in ("and", "or", "not", "ite"):
            return self._fork(self._atoms.setdefault(term, len(self._atoms)), 1, 0) if term.is_bool else None
        parts = list(map(self._diagram, term.args)) if term.is_bool or term.values else [None]
        if None in parts:
            return None
        if term.op in ("ite", "not"):
            return self._choice(*parts) if term.op == "ite" else self._choice(parts[0], 0, 1)
        whole: Any = int(term.op == "and")
        for part in reversed(parts):
            whole = self._choice(part, whole, 0) if term.op == "and" else self._choice(part, 1, whole)
        return whole

    def _applied(self, op: str, a: Any, b: Any) -> Any:
        if type(a) is not _Fork and type(b) is not _Fork:
            return int(_APPLY[op](a, b))
        if (key := (op, a, b)) not in self._choices:
            atom, (left, right) = self._parted((a, b))
            self._choices[key] = self._fork(atom, *map(self._applied, (op, op), left, right))
        return self._choices[key]

    def _parted(self, diagrams: tuple[Any, ...]) -> tuple[int, list[tuple[Any, Any]]]:
        """The top atom among them, and each diagram where that holds and where it does not."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _TooLarge
        atom = min([one.atom for one in diagrams if type(one) is _Fork])
        return atom, [
            (one.then, one.otherwise) if type(one) is _Fork and one.atom == atom else (one, one) for one in diagrams
        ]

    def _fork(self, atom: int, then: Any, otherwise: Any) -> Any:
        return (
            then if then == otherwise else self._forks.setdefault((atom, then, otherwise), _Fork(atom, then, otherwise))
        )

    def _choice(self, test: Any, then: Any, otherwise: Any) -> Any:
        if type(test) is not _Fork:
            return then if test else otherwise
        if then == otherwise:
            return then
        if (key := (test, then, otherwise)) not in self._choices:
            atom, sides = self._parted(key)
            self._choices[key] = self._fork(atom, *map(self._choice, *sides))
        return self._choices[key]
