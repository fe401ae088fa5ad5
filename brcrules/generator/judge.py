"""Tells which targets the cases of one frame reach, and which mutants they kill."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import cached_property

import numpy as np

from ..errors import BrcError
from ..symbolic import terms as T
from ..symbolic.arrays import Array, Program, Values
from ..symbolic.terms import Bool, Int, Term
from .difference import Difference, Never, infections, plan_difference
from .goals import KERNEL_MUTANT, Target
from .launches import launch_difference
from .mutation import Mutant
from .original import CORE, STEP, Original, has_long_search
from .targets import Sightings, SpaceFacts

# On samples, a kernel is looked at in these pairs of core and step. One that is past the end stands for the last.
_LAST = 1 << 40
_PROBED_CORES, _PROBED_STEPS = np.array([(0, 0), (0, _LAST), (1, 1), (0, 2), (_LAST, 0), (_LAST, _LAST)]).T[..., None]


def difference_of(original: Original, mutant: Mutant, whole: bool = True, never: Never | None = None) -> Difference:
    if mutant.target.kind == KERNEL_MUTANT:
        return launch_difference(original, mutant, original.steps)
    return plan_difference(original, mutant, whole, never)


def kill_test(original: Original, mutant: Mutant, whole: bool) -> Bool:
    try:
        return difference_of(original, mutant, whole).exact
    except BrcError:  # the slip takes the pack past a limit; the solver's turn leaves it undecided
        return False


class Probes:
    """Gives each case of a frame the cores and steps at which its kernel is looked at, along a further axis."""

    def __init__(self, original: Original) -> None:
        cores: Int = 1
        steps: Int = 1
        for step in original.steps:
            if step.cores is not None and step.steps is not None:
                applies = T.and_(*step.guard)
                cores, steps = T.ite(applies, step.cores, cores), T.ite(applies, step.steps, steps)
        self._last_core, self._last_step = (Program([_last(n, of)]) for n, of in ((cores, CORE), (steps, STEP)))

    def added(self, given: Mapping[Term, Array]) -> dict[Term, Array]:
        assert isinstance(CORE, Term) and isinstance(STEP, Term)
        # With the step at 0 meanwhile, since a guard may mention it.
        probed = {**given, CORE: 0, STEP: 0}
        probed[CORE] = np.minimum(_PROBED_CORES, self._last_core.run(probed)[0].astype(np.int64))
        probed[STEP] = np.minimum(_PROBED_STEPS, self._last_step.run(probed)[0].astype(np.int64))
        return probed


def _last(count: Int, unknown: Int) -> Int:
    return T.maximum(T.minimum(T.sub(count, 1), T.bounds(unknown)[1]), 0)


class CaseSet:
    """Some cases of one frame, on which conditions are tried one at a time."""

    def __init__(self, original: Original, probes: Probes, given: Mapping[Term, Array], count: int) -> None:
        self.original, self._count = original, count
        self._values = Values(probes.added(given), original.newest)  # what is newer belongs to one mutant
        self._seen: dict[Term, bool] = {}
        self.few: CaseSet | None = None  # some of the cases, which stand for all where a condition is slow to try

    def anywhere(self, condition: Bool) -> bool:
        if not isinstance(condition, Term) or not self._count:
            return bool(self._count and condition)
        if condition not in self._seen:
            cases = self.few if self.few and has_long_search([condition]) else self
            self._seen[condition] = bool(cases._values.of(condition).any())
        return self._seen[condition]

    def rows(self, condition: Bool) -> Array:
        """Whether it holds in each case, at any probed core and step."""
        values = self._values.of(condition)
        return np.broadcast_to(np.logical_or.reduce(values) if values.ndim > 1 else values, self._count)

    def infects(self, mutant: Mutant) -> bool:
        return any(self.anywhere(T.and_(*pair)) for pair in infections(self.original, mutant, self.anywhere))

    def kills(self, mutant: Mutant, whole: bool) -> bool:
        if not self.infects(mutant):
            return False
        if mutant.target.kind != KERNEL_MUTANT:
            return self.anywhere(kill_test(self.original, mutant, whole))
        forms = [step for step in self.original.steps if self.anywhere(T.and_(*step.guard))]
        try:
            return self.anywhere(launch_difference(self.original, mutant, forms).exact)
        except BrcError:
            return False


def witness(original: Original) -> CaseSet:
    """For a frame of known values, which is one case."""
    return CaseSet(original, Probes(original), {}, 1)


class Judge:
    def __init__(self, original: Original, scope: SpaceFacts) -> None:
        self.original, self.probes = original, Probes(original)
        self.sightings = Sightings(original, scope)
        self.tests = {target: self.sightings.reached(target) for target in self.sightings.conditions}
        self._programs: list[tuple[list[Target], Program]] = []
        self._compiled: dict[Target, Bool] = {}

    def watch(self, mutant: Mutant, whole: bool) -> None:
        """Also tell where this mutant is killed."""
        self.tests[mutant.target] = kill_test(self.original, mutant, whole)

    def bench(self, given: Mapping[Term, Array], count: int) -> CaseSet:
        return CaseSet(self.original, self.probes, given, count)

    def hits(self, given: Mapping[Term, Array], count: int, besides: Container[Target] = ()) -> dict[Target, Array]:
        """For each target that can be reached in this frame, whether each case does. `besides` may be left out."""
        new = {t: test for t, test in self.tests.items() if test is not False and self._compiled.get(t) is not test}
        if new:
            self._compiled |= new
            self._programs.append((list(new), Program(list(new.values()))))
        probed = self.probes.added(given)
        wanted = [(targets, program) for targets, program in self._programs if not all(t in besides for t in targets)]
        return {t: row for targets, program in wanted for t, row in zip(targets, _rows(program, probed, count))}

    @cached_property
    def _traits(self) -> Program:
        return Program(list(self.sightings.traits.values()))

    def traits(self, given: Mapping[Term, Array], count: int) -> dict[str, Array]:
        return dict(zip(self.sightings.traits, _rows(self._traits, given, count)))


def _rows(program: Program, given: Mapping[Term, Array], count: int) -> Array:
    """Whether each of the program's conditions holds in each case, at any probed core and step."""
    values = program.run(given)
    rows = np.empty((len(values), count), bool)
    for k, value in enumerate(values):
        rows[k] = np.logical_or.reduce(value) if value.ndim > 1 else value
    return rows
