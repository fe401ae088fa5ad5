"""Gives the solver what sampling has not reached: it finds a case, proves that there is none, or gives up."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..case import Case
from ..claims.domain import setting_of
from ..engine.decide import Decider
from ..engine.models import find
from ..engine.obligations import Effort, Obligation, Use
from ..engine.solver import Solver
from ..errors import BrcError
from ..symbolic import terms as T
from ..symbolic.terms import Bool, Term
from .survey import Ground, Survey
from .targets import MUTANT, Target

# Calls to the solver are counted, not timed, so that a seed gives one suite on every machine.
_CALLS_EACH, _CALLS_IN_ALL = 400, 12_000
_DOUBTS = 1  # questions left open about one target in one region, before giving up on it there
_NEIGHBOURS = 200


def settle(survey: Survey, known: set[Target]) -> None:
    """Add to the survey's `reached` and `impossible`. What is `known` to be reached needs no more cases."""
    left = [target for target in survey.targets if target not in survey.reached and target not in known]
    survey.tell(f"asking the solver about the {len(left)} that are left")
    solver = Solver()
    provers = [_Prover(survey, ground, solver) for ground in survey.grounds]
    for target in left:
        budget, proved = min(solver.calls + _CALLS_EACH, _CALLS_IN_ALL), True
        for prover in provers:
            if target not in survey.reached:
                proved &= prover.rules_out(target, budget)
        if proved and target not in survey.reached:
            survey.impossible.add(target)
    if not any(ground.points.shape[1] for ground in survey.grounds):
        raise BrcError("no case of this space was found that meets the pack's assumptions")


class _Prover:
    def __init__(self, survey: Survey, ground: Ground, solver: Solver) -> None:
        self.survey, self.ground, self.solver = survey, ground, solver

    @cached_property
    def decider(self) -> Decider:
        """It knows the dead rules and the invariants that hold here, which rule out most of what is left."""
        host = self.ground.region.host
        decider = Decider(setting_of(self.ground.region), self.solver)
        for attempt in host.attempts:
            guard = (*attempt.assumed, *attempt.guard)
            unseen = attempt.input is None and attempt.fires is not False and not self.ground.anywhere(attempt.fires)
            if unseen:
                decider.holds(Obligation(attempt.node.key, guard, T.not_(attempt.test), "", Effort.FAIR, Use.PRUNE))
        for claim in host.invariants:
            if not self.ground.anywhere(claim.broken):
                for part in T.conjuncts(claim.holds):
                    decider.holds(
                        Obligation(claim.name, (*claim.assumed, *claim.guard), part, "", Effort.FAIR, Use.LEMMA)
                    )
        return decider

    def rules_out(self, target: Target, budget: int) -> bool:
        """Whether no case of this region reaches the target. If the solver finds one, the survey keeps it."""
        judge, doubts = self.ground.judge, 0

        def never(condition: Bool, choices: Sequence[Term], kind: object = "value") -> bool:
            nonlocal doubts
            if condition is False:
                return True
            if doubts >= _DOUBTS or self.solver.calls > budget or self.ground.anywhere(condition):
                return False
            case, none = self._decide(condition, choices, (target, kind))
            if case and self._confirms(target, case):
                doubts = _DOUBTS
            doubts += not (case or none)
            return none

        exact, parts = judge.tests.get(target, False), judge.sightings.conditions.get(target, [])
        choices: list[Term] = []
        if target.kind == MUTANT:
            try:
                found = judge.original.difference(self.survey.mutants[target], never=never)
            except BrcError:  # the slip takes the pack past a limit
                return False
            exact, parts, choices = found.exact, found.parts, found.choices
            if exact is not False and self.ground.anywhere(exact):  # a kill that the quick look passed over
                judge.watch(self.survey.mutants[target], whole=True)
                self.survey.add(self.ground, self.ground.points)
                return False
        parts = [] if exact is False else [exact] if self.ground.has_errors else parts
        proved = [never(part, choices, "outcome") for part in parts]
        return all(proved)

    def _decide(self, condition: Bool, choices: Sequence[Term], kind: object) -> tuple[Case | None, bool]:
        """A case that the solver offers, and whether there is proved to be none."""
        decider, assumed = self.decider, self.ground.sampler.assumed
        with decider.knowledge.scope(choices, first=False):
            *guard, last = T.conjuncts(condition) or [True]
            if decider.proves([*assumed, *guard], T.not_(last), Effort.FAIR, str(kind)):
                return None, True
            values, none = find(decider, T.and_(*assumed, condition))
        return None if values is None else self.ground.region.case(values), none

    def _confirms(self, target: Target, case: Case) -> bool:
        """Replay the solver's case, and keep it with its neighbours."""
        survey, ground = self.survey, self.ground
        if (point := ground.sampler.point(case)) is None:
            return False
        if target.kind == MUTANT:
            ground.judge.watch(survey.mutants[target], whole=True)
        survey.add(ground, np.concatenate([point, ground.offspring(survey.rng, point, _NEIGHBOURS)], axis=1))
        return target in survey.reached
