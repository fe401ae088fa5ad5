"""Calls for the kernel to be run on: each side of every branch and boundary of the host, and the kernel's own."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cached_property, partial

from ...engine.budget import Budget
from ...engine.decide import Decider
from ...engine.models import find
from ...engine.points import Points
from ...engine.solver import Solver
from ...symbolic import terms as T
from ...symbolic.naming import Naming
from ...symbolic.terms import Bool, Term
from ..calls import Call
from ..ir import Run
from .kernel_tests import kernel_conditions, kernel_tests
from .regions import HostRegion
from .subject import HostSubject

_SIZES = (1 << 14, 1 << 21)  # a small case is tried first, as the kernel has to run it
_POINTS = 150
_STEPS = 170_000  # of the solver, for one target
_MOST_CALLS = 400
_SECONDS = 6  # of CPU time, for all the targets that need the solver


def host_targets(run: Run) -> Iterator[tuple[object, Bool]]:
    """Each condition to be met, with a name that is the same for the same line of the source at any rank."""
    for branch in run.branches:
        name, reached = (branch.place, branch.column, branch.text), T.and_(*branch.guard)
        sides = [branch.condition, T.not_(branch.condition)]
        if branch.compared and isinstance(branch.condition, Term):
            _, left, right = branch.compared
            sides += [T.eq(left, T.add(right, step)) for step in (-1, 0, 1)]
        yield from (((name, k), T.and_(reached, side)) for k, side in enumerate(sides))
    for number, term in enumerate(T.walk(run.fields.values())):
        if term.op in ("min", "max"):
            a, b = term.args
            yield from (((number, k), test) for k, test in enumerate((T.lt(a, b), T.eq(a, b), T.lt(b, a))))
        elif term.op in ("div", "cdiv", "mod"):  # no tail, the shortest and the longest
            a, b = term.args
            yield from (((number, k), T.and_(T.le(b, a), T.eq(T.mod(T.add(a, k), b), 0))) for k in (-1, 0, 1))


def boundary_calls(subject: HostSubject, solver: Solver) -> list[Call]:
    """A target is met once for each width of dtype that gives the host different terms, at the lowest rank that can."""
    solver.deadline = time.process_time() + _SECONDS
    tests = list(kernel_tests(subject.code.folder))
    calls: dict[Call, None] = {}
    met: set[object] = set()
    tried: set[Bool] = set()
    samples: dict[object, Points] = {}
    for region in subject.regions:
        run = subject.followed[region.inputs].run
        if region.empty or run.accepts is False:
            continue
        inputs = region.inputs
        alike = inputs.shapes, inputs.assumed, *inputs.params.values()  # the dtypes do not change the samples
        finder = _Finder(subject, region, solver, samples.setdefault(alike, Points(partial(_draw, region), Naming())))
        for name, target in (*kernel_conditions(tests, run), *host_targets(run)):
            key, target = (region.chip.platform.chip, region.dtypes, name), T.and_(target, run.accepts)
            if target is False or key in met or (isinstance(target, Term) and target in tried):
                continue
            tried.add(target)
            if len(calls) < _MOST_CALLS and (call := finder.call(target)):
                met.add(key)
                calls[call] = None
    return list(calls)


def _draw(region: HostRegion) -> Iterator[dict[Term, int]]:
    for most in _SIZES:
        yield from region.draw(_POINTS if region.rank < 3 else _POINTS // 3, most)


class _Finder:
    def __init__(self, subject: HostSubject, region: HostRegion, solver: Solver, points: Points) -> None:
        self.subject, self.region, self.solver, self.points = subject, region, solver, points

    @cached_property
    def decider(self) -> Decider:
        return Decider(self.subject.setting(self.region), self.solver)

    def call(self, target: Bool) -> Call | None:
        if (values := self.points.where([target])) is not None:
            return self.region.call(values)
        for most in (*_SIZES, self.subject.most):
            if time.process_time() > self.solver.deadline:
                break
            values, none = find(self.decider, T.and_(target, T.le(self.region.volume, most)), Budget(_STEPS))
            if values is not None and self.subject.located(call := self.region.call(values)):
                return call
            if not none:
                break
        return None
