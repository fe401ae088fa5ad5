"""Gives the solver what sampling has not reached: it finds a case, proves that there is none, or gives up."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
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
from .difference import infections
from .goals import KERNEL_MUTANT, MUTANTS, Target
from .judge import difference_of
from .mutation import Mutant
from .survey import Exploration, Ground
from .targets import rule_target

# Calls to the solver are counted, not timed, so that a seed gives one suite on every machine.
_CALLS_EACH, _CALLS_IN_ALL = 400, 12_000
_NEIGHBOURS = 200
_MANY_RULES = 24


@dataclass
class _Question:
    """Whether any case reaches one target."""

    target: Target
    last_call: int
    stuck: bool = False  # the solver has left something open in the region at hand


def settle(search: Exploration, known: Collection[Target], thorough: bool) -> None:
    """Add to the search's `reached` and `impossible`. What is `known` to be reached needs no more cases.

    Why a slip in a kernel does no harm can be as hard to prove as the kernel itself, and the proof adds no case.
    So unless `thorough`, a kernel's mutant gets no calls of its own.
    """
    left = [target for target in search.targets if target not in search.reached and target not in known]
    search.tell(f"asking the solver about the {len(left)} that are left")
    solver = Solver()
    provers = [_Prover(search, ground, solver) for ground in search.grounds]
    for target in left:
        brief = target.kind == KERNEL_MUTANT and not thorough
        last_call = -1 if brief else min(solver.calls + _CALLS_EACH, _CALLS_IN_ALL)
        proved = True
        for prover in provers:
            proved &= prover.rules_out(_Question(target, last_call))
            if target in search.reached or (brief and not proved):
                break
        if proved and target not in search.reached:
            search.impossible.add(target)
    if not any(ground.points.shape[1] for ground in search.grounds):
        raise BrcError("no case of this space was found that meets the pack's assumptions")


class _Prover:
    def __init__(self, search: Exploration, ground: Ground, solver: Solver) -> None:
        self.search, self.ground, self.solver = search, ground, solver
        self._ruled_out: set[Bool] = set()
        self._tried: set[Bool] = set()

    @cached_property
    def decider(self) -> Decider:
        """It knows the dead rules and the invariants that hold here, which rule out most of what is left."""
        host, bench = self.ground.region.host, self.ground.bench
        decider = Decider(setting_of(self.ground.region), self.solver)
        tried = [attempt for attempt in host.attempts if attempt.input is None and attempt.fires is not False]
        if len(tried) > _MANY_RULES:  # then samples miss many a live rule, and a proof that fails costs the most
            tried = [attempt for attempt in tried if rule_target(attempt.node, None) not in self.search.reached]
        for attempt in (attempt for attempt in tried if not bench.anywhere(attempt.fires)):
            guard = (*attempt.assumed, *attempt.guard)
            dead = Obligation(attempt.node.key, guard, T.not_(attempt.test), "", Effort.FAIR, Use.PRUNE)
            if self.solver.calls <= _CALLS_IN_ALL and decider.holds(dead):
                self._ruled_out.add(attempt.fires)
        for claim in host.invariants:
            for part in () if bench.anywhere(claim.broken) else T.conjuncts(claim.holds):
                decider.holds(Obligation(claim.name, (*claim.assumed, *claim.guard), part, "", Effort.FAIR, Use.LEMMA))
        return decider

    def rules_out(self, question: _Question) -> bool:
        """Whether no case of this region reaches the target. If the solver finds one, the search keeps it."""
        target, judge = question.target, self.ground.judge
        if target.kind in MUTANTS:
            return self._is_equivalent(question, self.search.mutants[target])
        return self._all_never(question, judge.tests.get(target, False), judge.sightings.conditions.get(target, ()))

    def _is_equivalent(self, question: _Question, mutant: Mutant) -> bool:
        judge, bench = self.ground.judge, self.ground.bench
        if not bench.infects(mutant):
            pairs = infections(judge.original, mutant, lambda where: not self._plainly_never(where))
            if all(self._never_both(question, *pair) for pair in pairs):
                return True
            if mutant.target in self.search.reached:
                return False
            question.stuck = False

        def never(condition: Bool, choices: Sequence[Term]) -> bool:
            return self._never(question, condition, choices, "value")

        try:
            found = difference_of(judge.original, mutant, never=never)
        except BrcError:  # the slip takes the pack past a limit
            return False
        if bench.anywhere(found.exact):  # a kill that the quick look passed over
            judge.tests[mutant.target] = found.exact
            self.search.add(self.ground, self.ground.benched)
            return False
        return self._all_never(question, found.exact, found.parts, found.choices)

    def _all_never(
        self, question: _Question, exact: Bool, parts: Collection[Bool], choices: Sequence[Term] = ()
    ) -> bool:
        """Wherever `exact` holds, one of the `parts` does. They leave out that the case can be planned."""
        parts = [] if exact is False else [exact] if self.ground.has_errors else parts
        proved = [self._never(question, part, choices, "outcome") for part in parts]
        return all(proved)

    def _never_both(self, question: _Question, where: Bool, unlike: Bool) -> bool:
        # A formula that is never evaluated has many mutants, and one proof serves for them all.
        # In a kernel, that proof is harder than those of all its mutants.
        in_host = question.target.kind != KERNEL_MUTANT
        if in_host and where not in self._tried and not self.ground.bench.anywhere(where):
            self._tried.add(where)
            self._never(replace(question), where, (), "unused")
        return self._plainly_never(where) or self._never(question, T.and_(where, unlike), (), "formula")

    def _plainly_never(self, condition: Bool) -> bool:
        if condition in self._ruled_out or not self._ruled_out.isdisjoint(T.conjuncts(condition)):
            return True
        return self.ground.judge.original.tables.never(condition)

    def _never(self, question: _Question, condition: Bool, choices: Sequence[Term], kind: str) -> bool:
        if self._plainly_never(condition):
            return True
        if question.stuck or self.solver.calls > question.last_call or self.ground.bench.anywhere(condition):
            return False
        case, none = self._decide(condition, choices, f"{kind} of {question.target!r}")
        if none:
            self._ruled_out.add(condition)
        elif case is None or self._confirms(question.target, case):
            question.stuck = True
        return none

    def _decide(self, condition: Bool, choices: Sequence[Term], kind: str) -> tuple[Case | None, bool]:
        """A case that the solver offers, and whether there is proved to be none."""
        decider, assumed = self.decider, self.ground.sampler.assumed
        with decider.knowledge.scope(choices, first=False):
            *guard, last = T.conjuncts(condition) or [True]
            if decider.proves([*assumed, *guard], T.not_(last), Effort.FAIR, kind):
                return None, True
            values, none = find(decider, T.and_(*assumed, condition))
        return None if values is None else self.ground.region.case(values), none

    def _confirms(self, target: Target, case: Case) -> bool:
        """Replay the solver's case, and keep it with its neighbours."""
        search, ground = self.search, self.ground
        if (point := ground.sampler.point(case)) is None:
            return False
        if target.kind in MUTANTS:
            ground.judge.watch(search.mutants[target], whole=True)
        search.add_news(ground, np.concatenate([point, ground.offspring(search.rng, point, _NEIGHBOURS)], axis=1))
        return target in search.reached
