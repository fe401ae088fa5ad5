"""Finds a case for each branch and boundary of a host, or proves that the space has none."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...engine.budget import Budget
from ...engine.decide import Decider
from ...engine.models import find
from ...engine.points import Points
from ...engine.solver import Solver
from ...generator.goals import BOUNDARY, RULE, Target
from ...symbolic import terms as T
from ...symbolic.naming import Naming
from ...symbolic.terms import Bool, Term
from ..calls import Call
from ..proving import HostRegion
from .aims import in_dtypes
from .pool import DEVICE_ELEMENTS, USUAL, Pool

_SIZES = (1 << 14, 1 << 21, DEVICE_ELEMENTS)  # a small case is tried first, as a device has to run it
_POINTS = 100  # of each size
_STEPS = 170_000  # of the solver, for one question
_OPENERS = 4  # cases of each size that are tried in a region of low rank with terms of its own
_MOST_FAILURES = 4  # of the solver on one target


class RegionQuestions:
    """The questions about one region. `empty` is shared, and has the conditions that no case meets."""

    def __init__(self, pool: Pool, region: HostRegion, solver: Solver, seed: int, empty: set[object]) -> None:
        self.subject, self.region, self.solver, self.seed, self._empty = pool.subject, region, solver, seed, empty
        self.run, self.whole = pool.subject.followed[region.inputs].run, region.on_the_whole_chip()
        self._points = Points(self._draw, Naming())
        general = {region.inputs.elements, *region.inputs.params.values()}
        self._extents = [unknown for unknown in region.inputs.unknowns if unknown not in general]

    def _draw(self) -> Iterator[dict[Term, int]]:
        count = _POINTS // 10 if self.region.empty or self.region.rank > 2 else _POINTS
        points = [point for most in _SIZES for point in self.whole.draw(count, most, self.seed)]
        yield from sorted(points, key=lambda point: point.get(self.region.inputs.elements, 0))  # type: ignore[arg-type]

    @cached_property
    def _decider(self) -> Decider:
        return Decider(self.subject.setting(self.region), self.solver)

    @cached_property
    def _whole_decider(self) -> Decider:
        return Decider(self.subject.setting(self.whole), self.solver)

    def key(self, condition: Bool) -> object:
        """A condition on the size and the platform alone is the same question at every rank."""
        shaped = any(T.depends_on(condition, extent) for extent in self._extents)
        return (condition, self.region.inputs.shapes, self.region.inputs.facts) if shaped else condition

    def is_known_empty(self, condition: Bool) -> bool:
        return condition is False or self.key(condition) in self._empty

    @cached_property
    def is_followed(self) -> bool:
        """Whether the run speaks for every case here. Past a gap, a case may reach anything."""
        return all(self.any_case(T.and_(*gap.guard, *gap.given))[1] for gap in self.run.gaps)

    def sampled(self, condition: Bool) -> Call | None:
        """The smallest sample that meets the condition, and that the host takes."""
        values = self._points.where([condition, self.run.accepts])
        return None if values is None else self.whole.call(values)

    def any_case(self, condition: Bool) -> tuple[Call | None, bool]:
        """A case that meets the condition, or else whether it is proved that none does."""
        if self.is_known_empty(condition):
            return None, True
        values, none = find(self._decider, condition, Budget(_STEPS))
        if none:
            self._empty.add(self.key(condition))
        return None if values is None else self._inside(self.region.call(values)), none

    def fit_case(self, condition: Bool, usual_only: bool = False) -> Call | None:
        """One that the host takes: small and on the whole chip if it can be."""
        taken = T.and_(condition, self.run.accepts)
        places = [(self.whole, self._whole_decider), (self.region, self._decider)]
        for region, decider in places[: 1 if usual_only or not self.whole.pinned else 2]:
            for most in _SIZES if usual_only else (*_SIZES, self.subject.most):
                values, none = find(decider, T.and_(taken, T.le(region.volume, most)), Budget(_STEPS))
                if values is not None and (call := self._inside(region.call(values))):
                    return call
                if not none:
                    break
        return None

    def _inside(self, call: Call) -> Call | None:
        return call if self.subject.located(call) else None


class Seeker:
    """It stops at the solver's deadline, and what it has not looked at by then is not called impossible."""

    def __init__(self, pool: Pool, solver: Solver, seed: int) -> None:
        self.pool, self.solver = pool, solver
        empty: set[object] = set()
        self.grounds = [RegionQuestions(pool, region, solver, seed, empty) for region in pool.subject.regions]
        self._failures: Counter[Target] = Counter()
        self._asked: set[object] = set()

    @property
    def is_late(self) -> bool:
        late = time.process_time() > self.solver.deadline
        self.solver.timed_out |= late
        return late

    def _lacks(self, target: Target) -> bool:
        return self.pool.best.get(target) != USUAL

    def sample(self) -> None:
        pool, distinct, seen = self.pool, set(self.pool.subject.domains()), set()
        for ground in self.grounds:
            region = ground.region
            is_plain = region.rank <= 2 and not ground.run.gaps and not region.empty
            if region in distinct and (is_plain or (region.rank, region.empty) not in seen) and not self.is_late:
                seen.add((region.rank, region.empty))
                for most in _SIZES:
                    for point in ground.whole.draw(_OPENERS if is_plain else 1, most, ground.seed):
                        pool.add(ground.whole.call(point))
        for ground in self.grounds:
            if self.is_late:
                return
            for target, ways in pool.aims.conditions(ground.run, ground.region.call({}), self._lacks).items():
                condition = T.or_(*ways)
                key = "sample", target, ground.key(T.and_(condition, ground.run.accepts))
                if condition is not False and self._lacks(target) and key not in self._asked:
                    self._asked.add(key)
                    if call := ground.sampled(condition):
                        pool.add(call)

    def solve(self, kinds: Sequence[str]) -> set[Target]:
        """Ask for the targets of these kinds that have no usual case. Gives those that are proved to have no case."""
        pool = self.pool
        impossible = {target for target in pool.aims.targets if target.kind in kinds}

        def wanted(target: Target) -> bool:
            return target.kind in kinds and self._lacks(target) and self._failures[target] < _MOST_FAILURES

        for ground in self.grounds:
            if self.is_late:
                return set()
            for target, ways in pool.aims.conditions(ground.run, ground.region.call({}), wanted).items():
                for way in ways:
                    if not wanted(target) or not self._is_closed(ground, target, way):
                        impossible.discard(target)
            if not ground.is_followed:
                impossible.clear()
        return impossible - pool.best.keys()

    def _is_closed(self, ground: RegionQuestions, target: Target, way: Bool) -> bool:
        """Whether it is proved that no case goes this way. If one does, it is put in the pool."""
        key = "solve", target, ground.key(T.and_(way, ground.run.accepts))
        if ground.is_known_empty(way) or key in self._asked or self.is_late:
            return ground.is_known_empty(way)
        call, none = ground.any_case(way)
        if none:
            return True
        self._asked.add(key)
        if fit := ground.fit_case(way):
            self.pool.add(fit)
        if call and target not in self.pool.best:
            self.pool.add(call)
        self._failures[target] += self._lacks(target)
        return False

    def in_each_dtype(self) -> None:
        """The branches and boundaries again, at the lowest rank, for each dtype that gives the host other terms."""
        pool, seen = self.pool, set()
        for ground in self.grounds:
            region = ground.region
            if region.empty or not region.rank or (region.chip, region.dtypes) in seen:
                continue
            seen.add((region.chip, region.dtypes))
            conditions = pool.aims.conditions(
                ground.run, region.call({}), lambda target: target.kind in (RULE, BOUNDARY) and not self._lacks(target)
            )
            for target, ways in conditions.items():
                key = "extra", ground.key(condition := T.or_(*ways))
                if condition is False or key in self._asked or in_dtypes(target, region.dtypes) in pool.best:
                    continue
                self._asked.add(key)
                if not self.is_late and (call := ground.sampled(condition) or ground.fit_case(condition, True)):
                    pool.add(call)
