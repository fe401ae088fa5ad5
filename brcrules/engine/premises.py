"""All that a goal may use: one case of the proof, the hypotheses that are left in it, and the lemmas that apply."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ..symbolic import terms as T
from ..symbolic.polynomial import Formula
from ..symbolic.terms import Bool, Term
from .intervals import Intervals, is_order
from .propagation import propagated
from .support import NOTHING, Support
from .view import View

Orders = tuple[tuple[Term, Support], ...]


class Premises:
    """`support` is what the case itself rests on, such as the proof that a rule which it cuts out never fires."""

    def __init__(self, view: View, given: Sequence[Bool], support: Support, intervals: dict[Orders, Intervals]) -> None:
        self.view, self.context, self.given, self.support = view, view.context, tuple(given), support
        parts = [part for test in given for part in T.conjuncts(self.context.simplify(test))]
        stated = list(dict.fromkeys(part for part in parts if isinstance(part, Term)))
        guard = None if self.context.impossible or any(part is False for part in parts) else propagated(stated)
        self.guard, self.impossible = guard or [], guard is None
        self._conditions = frozenset([*stated, *self.guard])
        self.known: dict[Term, Support] = dict.fromkeys(self._conditions, NOTHING)  # with the lemmas, once caught up
        self._read = 0
        self._orders = [(test, NOTHING) for test in (*self.context.facts, *self.guard) if is_order(test)]
        self._shared_intervals = intervals
        self._intervals: Intervals | None = None
        self._opened_intervals: Intervals | None = None
        self._facts: dict[Formula, Support] = {}
        self._encoded = len(self.known)

    def catch_up(self) -> None:
        """Take in the lemmas that were proved since the last goal."""
        readings = self.view.readings()
        for _, conditions, fact, support in readings[self._read :]:
            if conditions <= self._conditions and fact not in self.known:
                self.known[fact] = support
                if is_order(fact):
                    self._orders.append((fact, support))
                    self._intervals = self._opened_intervals = None
        self._read = len(readings)

    @property
    def intervals(self) -> Intervals:
        if self._intervals is None:
            orders = tuple(self._orders)
            if orders not in self._shared_intervals:
                self._shared_intervals[orders] = Intervals(orders)
            self._intervals = self._shared_intervals[orders]
        return self._intervals

    @property
    def opened_intervals(self) -> Intervals:
        """These look into the definitions of named values too."""
        if self._opened_intervals is None:
            self._opened_intervals = Intervals(self._orders, self.view.body)
        return self._opened_intervals

    @cached_property
    def guard_formulas(self) -> list[Formula]:
        return [self.view.encoder.formula(test) for test in self.guard]

    @cached_property
    def own_facts(self) -> dict[Formula, Support]:
        """The facts of the case, without any lemma."""
        return {part: NOTHING for fact in self.context.facts for part in self.view.formulas(fact)}

    @property
    def facts(self) -> dict[Formula, Support]:
        """The facts of the case, and the lemmas that apply."""
        if not self._facts:
            self._facts = dict(self.own_facts)
        if self._encoded < len(self.known):
            for fact, support in list(self.known.items())[self._encoded :]:
                for part in self.view.formulas(fact):
                    self._facts.setdefault(part, support)
            self._encoded = len(self.known)
        return self._facts
