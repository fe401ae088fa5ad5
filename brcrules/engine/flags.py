"""Finds the unknown conditions that a hypothesis decides, as an input's mode decides which of its axes repeat."""

from __future__ import annotations

from ..symbolic.cases import by_branches, by_cases
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Term

Forced = dict[Term, bool]


class Flags:
    def __init__(self) -> None:
        self._seen: dict[Term, frozenset[Term]] = {}
        self._forced: dict[tuple[Term, bool], Forced | None] = {}

    def within(self, x: object) -> frozenset[Term]:
        """The unknown conditions that a term depends on."""
        if type(x) is not Term:
            return frozenset()
        if x not in self._seen:
            own = [x] if x.op == "var" and x.is_bool else []
            self._seen[x] = frozenset(own).union(*map(self.within, x.args))
        return self._seen[x]

    def forced(self, test: Bool, holds: bool = True) -> Forced | None:
        """The value that each flag must have for the test to come out so. None if it plainly never does."""
        if not isinstance(test, Term):
            return {} if test == holds else None
        if (test, holds) not in self._forced:
            self._forced[test, holds] = self._work_out(test, holds) if self.within(test) else {}
        return self._forced[test, holds]

    def _work_out(self, test: Term, holds: bool) -> Forced | None:
        if test.op == "var":
            return {test: holds}
        if test.op == "not":
            return self.forced(test.args[0], not holds)
        if test.op in ("and", "or"):
            parts = [self.forced(part, holds) for part in test.args]
            return _of_all(parts) if (test.op == "and") == holds else _of_any(parts)
        if (cases := by_cases(test)) is not test or (cases := by_branches(test)) is not test:
            return self.forced(cases, holds)
        # Only a flag that picks a whole side can make a comparison fold.
        choices = [side for side in test.args if isinstance(side, Term) and side.op == "ite"]
        flags = sorted({flag for side in choices for flag in self.within(side.args[0])}, key=lambda flag: flag.id)
        settings = ((flag, value) for flag in flags for value in (False, True))
        return {flag: not value for flag, value in settings if Rewriter({flag: value})(test) is (not holds)}


def _of_all(parts: list[Forced | None]) -> Forced | None:
    together: Forced = {}
    for part in parts:
        if part is None or any(together.setdefault(flag, value) != value for flag, value in part.items()):
            return None
    return together


def _of_any(parts: list[Forced | None]) -> Forced | None:
    possible = [part for part in parts if part is not None]
    if not possible:
        return None
    return {flag: value for flag, value in possible[0].items() if all(part.get(flag) == value for part in possible)}
