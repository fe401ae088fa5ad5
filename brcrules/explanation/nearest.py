"""Asks the solver for the case of one region that is nearest to a given one, and on which a rule fires."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..claims.domain import PackDomain, setting_of
from ..claims.steps import steps_of
from ..engine.decide import Decider
from ..engine.models import find
from ..engine.obligations import Effort
from ..engine.solver import Solver
from ..evaluate.host import Evaluation
from ..evaluate.region import Region
from ..evaluate.row import plan_and_trace
from ..evaluate.step import probes
from ..language.graph import Node
from ..language.pack import Pack
from ..prover.subject import Example
from ..symbolic import terms as T
from ..symbolic.rewriting import Rewriter
from ..symbolic.terms import Bool, Int


def fires(pack: Pack, rule: Node, example: Example) -> bool:
    """Replays an example. A kernel's rule is looked for in its step, and in the first and last ones."""
    row, host = plan_and_trace(pack, example.case)
    if host is None or row.status == "error":
        return False
    traces = [step.trace for _, step in probes(host, example.step)] if pack.in_kernel(rule) else [host]
    return any(a.node is rule and a.test for trace in traces for a in (*trace.attempts, *trace.rejects))


@dataclass
class NearestSearch:
    """`sure` stays true while the solver settles every question, so that to find nothing is a proof."""

    region: Region
    rule: Node
    solver: Solver
    deadline: float
    sure: bool = True

    def __post_init__(self) -> None:
        host, setting = self.region.host, setting_of(self.region)
        traces = (
            [run.step.trace for run in steps_of(self.region, setting)] if host.pack.in_kernel(self.rule) else [host]
        )
        pinned = [term for trace in traces for term in trace.pins]
        self.decider = Decider(replace(setting, choices=[*setting.choices, *pinned]), self.solver)
        attempts = (a for trace in traces for a in (*trace.attempts, *trace.rejects) if a.node is self.rule)
        self.conditions = [c for a in attempts if (c := T.and_(*host.assumed, a.fires)) is not False]

    def find(self, bound: Bool = True) -> Example | None:
        """A replayed case that is within the bound."""
        for condition in list(self.conditions):
            example, none = self._solve(T.and_(condition, bound))
            if example is not None:
                return example
            if none and bound is True:
                self.conditions.remove(condition)
            self.sure &= none
        return None

    def _solve(self, condition: Bool) -> tuple[Example | None, bool]:
        if time.monotonic() > self.deadline:
            return None, False
        pack, (*guard, last) = self.region.pack, T.conjuncts(condition) or [True]
        if self.decider.proves(guard, T.not_(last), Effort.GLANCE):
            return None, True
        example, none = self._example(condition)
        if example is not None and not fires(pack, self.rule, example):  # most likely it ends in an error first
            errors = (check.broken for check in self.region.host.errors)
            example, none = self._example(T.and_(condition, T.not_(T.or_(*errors))))
            example = example if example is not None and fires(pack, self.rule, example) else None
        return example, none or (example is None and self.decider.proves(guard, T.not_(last)))

    def _example(self, condition: Bool) -> tuple[Example | None, bool]:
        values, none = find(self.decider, condition)
        return None if values is None else PackDomain(self.region).example(values), none

    def nearest(self, found: Example, given: Evaluation) -> Example:
        """Improve on a case: first the fewest things changed, then the smallest change in them."""
        numbers, choices = self._counterparts(given)
        changes = T.total(T.ite(T.eq(ours, theirs), 0, 1) for ours, theirs in (*numbers, *choices))
        distance = T.total(T.maximum(T.sub(ours, theirs), T.sub(theirs, ours)) for ours, theirs in numbers)
        bound: Bool = True
        for cost in (changes, distance):
            found = self._least(cost, bound, found)
            bound = T.le(cost, self._cost_of(cost)(found))
        return found

    def _cost_of(self, cost: Int) -> Callable[[Example], int]:
        return lambda example: int(Rewriter(self.region.assignment(example.case))(cost))

    def _least(self, cost: Int, bound: Bool, best: Example) -> Example:
        cost_of, low = self._cost_of(cost), 0
        while low < (high := cost_of(best)):
            middle = min((low + high - 1) // 2, 16 * low + 1)  # the answer tends to be small
            better = self.find(T.and_(bound, T.le(cost, middle)))
            best, low = (best, middle + 1) if better is None else (better, low)
        return best

    def _counterparts(self, given: Evaluation) -> tuple[list[tuple[Int, Int]], list[tuple[Int, Int]]]:
        """Each unknown with its value in the given case: the numbers, and the rest. Axes pair off from the right."""
        region, out = self.region, given.frame.out
        numbers = list(zip(reversed(region.extents), (*reversed(out.dims), *[1] * region.rank)))
        choices: list[tuple[Int, Int]] = []
        for ours, theirs, repeats in zip(region.frame.inputs, given.frame.inputs, region.repeats):
            choices.append((ours.dtype, theirs.dtype))
            choices += zip(reversed(repeats), (d != o for d, o in zip(reversed(theirs.dims), reversed(out.dims))))
        for name, unknown in region.params.items():
            default = region.pack.params[name].expr
            value = given.frame.params.get(name, given.quietly(default, {}))
            if isinstance(value, int):
                (choices if T.is_bool(unknown) else numbers).append((unknown, value))
        return numbers, choices
