"""Answers the executor's questions about ranges: from samples where they say no, and otherwise from the engine."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import cached_property, partial

from ...engine.budget import Budget
from ...engine.decide import Decider
from ...engine.obligations import Effort, Setting
from ...engine.points import Point, Points
from ...engine.solver import Solver
from ...symbolic import terms as T
from ...symbolic.naming import Naming
from ...symbolic.terms import Bool, Int
from .inputs import Inputs, bits_of
from .trail import BranchTrail

_GENERAL_SAMPLES, _SAMPLES = 1500, 120
_STEPS = 170_000  # for one question that stays undecided
_STEPS_IN_ALL = 2_500_000  # for all of them in one run. After that every doubtful value is simply wrapped.


class Questions:
    """Those about one set of unknowns, with their answers."""

    def __init__(self, facts: Iterable[Bool], solver: Solver, draw: Callable[[], Iterable[Point]]) -> None:
        self.decider, self.points = Decider(Setting(tuple(facts)), solver), Points(draw, Naming())
        self.answers: dict[tuple[tuple[Bool, ...], Bool], bool] = {}


class Advice:
    """The advisor of one run. Past the `deadline`, in CPU time, it asks the solver no more.

    Most questions are about the number of elements and the platform alone. They are the same at every rank, so
    they are kept in `shared`, and answered without the facts about this run's extents. Unless it is `thorough`,
    no others are put to the solver.
    """

    def __init__(
        self,
        inputs: Inputs,
        shared: dict[tuple[Int | None, ...], Questions],
        solver: Solver,
        sampling: bool,
        deadline: float,
        thorough: bool = True,
    ) -> None:
        self.thorough, self.asked_of_shapes = thorough, 0
        self.setting: object = inputs.general
        self.inputs, self.solver, self.sampling, self.deadline = inputs, solver, sampling, deadline
        self._budget = Budget(_STEPS_IN_ALL)
        if inputs.general not in shared:
            flat = inputs.in_outline()
            draw = partial(flat.draw, _GENERAL_SAMPLES * sampling, 1 << 62)
            shared[inputs.general] = Questions(flat.facts, solver, draw)
        self._general = shared[inputs.general]

    @cached_property
    def _own(self) -> Questions:
        return Questions(self.inputs.facts, self.solver, partial(self.inputs.draw, _SAMPLES * self.sampling, 1 << 62))

    def _is_of_shapes(self, *conditions: Bool) -> bool:
        return self.inputs.looks_at_shapes(bits_of(conditions))

    def _asked(self, conditions: Iterable[Bool]) -> Questions | None:
        if not self._is_of_shapes(*conditions):
            return self._general
        self.asked_of_shapes += self.thorough
        return self._own if self.thorough else None

    def reaches(self, trail: BranchTrail) -> bool:
        hypotheses = (*trail.guard, *trail.given)
        asked = self._asked(hypotheses)
        return asked is not None and asked.points.where(hypotheses) is not None

    def shows(self, trail: BranchTrail, claim: Bool) -> bool:
        hypotheses = (*trail.guard, *trail.given)
        if not self.thorough and claim is not False:  # what holds with fewer hypotheses holds with them all
            hypotheses = tuple(test for test in hypotheses if not self._is_of_shapes(test))
        if (asked := self._asked((claim, *hypotheses))) is None:
            return False
        if (key := (hypotheses, claim)) not in asked.answers:
            if self._budget.used_up or time.process_time() > self.deadline:
                return False
            asked.decider.budget = Budget(_STEPS, self._budget)
            try:
                possible = asked.points.where([T.not_(claim), *hypotheses]) is None
                asked.answers[key] = possible and asked.decider.proves(hypotheses, claim, Effort.FAIR)
            except RecursionError:
                asked.answers[key] = False
        return asked.answers[key]
