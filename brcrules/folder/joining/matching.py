"""Makes two computations of one value the very same term, one small proof at a time.

Two tilers that agree mostly do so step by step, and one query about their whole formulas is hopeless. So the terms
are rebuilt from the leaves up. Where a new term has the same values as an earlier one on sampled cases, the engine
is asked whether they are always equal, and if so the earlier one is written for it. Samples only suggest what to ask.

Each question is put with only those hypotheses that are about its own unknowns, so its answer serves every rank and
dtype in which it comes up again.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from ...engine.budget import Budget
from ...engine.decide import Decider
from ...engine.obligations import Effort, Setting
from ...engine.solver import Solver
from ...errors import BrcError
from ...symbolic import terms as T
from ...symbolic.arrays import Values
from ...symbolic.cases import Context
from ...symbolic.rewriting import free_unknowns, substitution
from ...symbolic.terms import Bool, Term
from ..ir import Inputs
from ..ir.inputs import bits_of
from .diagrams import Diagrams
from .normal import Hypotheses, Normaliser
from .outcomes import FatalCheck

_SAMPLES = 240
_ENOUGH = 24  # samples on which a number must be the same, before it is taken for a constant
_STEPS = 200_000  # for one question that stays undecided
_MOST_MISSES = 6  # in one case, after which it is split
_MOST_CASES = 96
_MOST_SEARCHES = 4


class Matcher:
    """Keeps the answers. Without `sampling` it suggests nothing, and only `proves`."""

    def __init__(self, solver: Solver, sampling: bool = True) -> None:
        self.solver, self.sampling = solver, sampling
        self.diagrams = Diagrams()
        self.written: dict[tuple[Term, Hypotheses], Any] = {}
        self.answers: dict[tuple[Bool, Hypotheses, Effort], bool] = {}
        self._deciders: dict[Hypotheses, Decider] = {}
        self._samples: dict[tuple[object, ...], tuple[Values, int]] = {}

    def proves(self, facts: Hypotheses, hypotheses: Hypotheses, claim: Bool, effort: Effort) -> bool:
        if claim is True:
            return True
        if (key := (claim, (*facts, *hypotheses), effort)) not in self.answers:
            if time.process_time() > self.solver.deadline:
                self.solver.timed_out = True
                return False
            if facts not in self._deciders:
                self._deciders[facts] = Decider(Setting(facts), self.solver)
            decider = self._deciders[facts]
            decider.budget = Budget(_STEPS)
            try:
                self.answers[key] = decider.proves((*hypotheses, *about_searches([claim])), claim, effort)
            except RecursionError:
                self.answers[key] = False
        return self.answers[key]

    def samples(self, inputs: Inputs) -> tuple[Values, int]:
        if (key := (*inputs.unknowns, *inputs.facts)) not in self._samples:
            plain = replace(inputs, dtypes=(), assumed=())
            rows = list(plain.draw(_SAMPLES * self.sampling, 1 << 62))
            columns = {unknown: np.array([row[unknown] for row in rows]) for unknown in inputs.unknowns}
            self._samples[key] = Values(columns), len(rows)
        return self._samples[key]

    def left_of(
        self, inputs: Inputs, hypotheses: Hypotheses, goals: Sequence[Bool], shared: frozenset[Term]
    ) -> list[list[tuple[Hypotheses, Bool]]]:
        """For each goal, the cases of it that are still to be proved. `shared` has the terms of both sides."""
        left: list[list[tuple[Hypotheses, Bool]]] = [[] for _ in goals]
        plain = Normaliser(inputs, hypotheses, self.diagrams)
        open_goals = {k: goal for k, old in enumerate(goals) if (goal := plain(old)) is not True}
        waiting = [(hypotheses, open_goals)] * bool(open_goals)
        for given, open_goals in waiting:
            case = Matching(self, inputs, given, shared)
            rebuilt = {k: goal for k, old in open_goals.items() if (goal := case(old)) is not True}
            if not rebuilt or case.is_impossible():
                continue
            likely = {k: goal for k, goal in rebuilt.items() if not case.breaks(goal)}
            test = _oldest_test(likely.values(), shared) if len(waiting) < _MOST_CASES and self.sampling else None
            for k in rebuilt.keys() - (() if test is None else likely):
                left[k].append((given, rebuilt[k]))
            for side in () if test is None else (test, T.not_(test)):
                simplify = Context().assuming(side).simplify
                narrower = tuple(part for old in given for part in T.conjuncts(simplify(old)))
                waiting.append(((*narrower, side), {k: simplify(goal) for k, goal in likely.items()}))
        return left


class Matching(Normaliser):
    """The cases of one region that meet some hypotheses."""

    def __init__(
        self, matcher: Matcher, inputs: Inputs, hypotheses: Hypotheses, shared: frozenset[Term] = frozenset()
    ) -> None:
        super().__init__(inputs, hypotheses, matcher.diagrams)
        self.matcher, self.shared = matcher, shared
        self._unsorted: list[Term] = list(inputs.unknowns)
        self._by_values: dict[object, Term] = {}
        self._relevant: dict[int, tuple[Hypotheses, Hypotheses]] = {}
        self._case_bits = bits_of(inputs.unknowns)
        self._misses = 0

    def relevant(self, unknowns: int) -> tuple[Hypotheses, Hypotheses]:
        """The facts and the hypotheses that are about these unknowns, the platform, or the same product."""
        if unknowns not in self._relevant:
            inputs = self.inputs
            near = unknowns | bits_of(inputs.params.values())
            sizes = [x for x in inputs.unknowns if not x.is_bool and x not in inputs.params.values()]
            if unknowns & bits_of(x for x in sizes if x is not inputs.elements):
                near |= bits_of(sizes)
            facts, hypotheses = (
                tuple(test for test in tests if not bits_of([test]) & self._case_bits & ~near)
                for tests in (inputs.facts, self.hypotheses)
            )
            self._relevant[unknowns] = facts, hypotheses
        return self._relevant[unknowns]

    def proves(self, claim: Bool, given: Hypotheses = (), effort: Effort = Effort.FAIR) -> bool:
        """With the few hypotheses that are about the claim alone, or else with them all."""
        if claim is True or False in given:
            return True
        facts, few = self.relevant(bits_of([claim]))
        near = bits_of([claim, *facts, *few])
        few += tuple(test for test in given if not bits_of([test]) & ~near)
        every = (*self.hypotheses, *given)
        if self.matcher.answers.get((claim, (*facts, *few), Effort.GLANCE)):
            return True
        if self.breaks(T.implies(T.and_(*given), claim)):
            return False
        if few != every and not self.breaks(claim) and self.matcher.proves(facts, few, claim, Effort.GLANCE):
            return True
        return self.matcher.proves(self.relevant(bits_of([claim, *every]))[0], every, claim, effort)

    def passes(self, failure: FatalCheck) -> bool:
        """Whether it is proved never to be the first check that fails."""
        if self.proves(failure.holds, failure.hypotheses, Effort.GLANCE):
            return True
        given = T.conjuncts(T.and_(*map(self, failure.hypotheses)))
        return self.proves(self(failure.holds), tuple(given))

    def is_impossible(self) -> bool:
        return not self._rows.size and bool(self.hypotheses) and self.proves(False, (), Effort.GLANCE)

    def breaks(self, claim: Bool) -> bool:
        """Whether a sample does."""
        values = self._values(claim)
        return values is not None and not values.all()

    @cached_property
    def _rows(self) -> Any:
        samples, count = self.matcher.samples(self.inputs)
        meets = np.ones(count, bool)
        try:
            for test in self.hypotheses if count else ():
                meets &= samples.of(test)
        except (BrcError, KeyError):  # a search that is too long
            meets[:] = False
        return np.flatnonzero(meets)

    def _values(self, x: Any) -> Any:
        """On the samples that meet the hypotheses. None if there are none, or the term has no one value in a case."""
        if not self._is_closed(x) or not self._rows.size:
            return None
        samples, count = self.matcher.samples(self.inputs)
        try:
            return np.broadcast_to(samples.of(x), count)[self._rows]
        except (BrcError, KeyError):
            return None

    def _is_closed(self, x: Any) -> bool:
        if not isinstance(x, Term) or not x.unknowns & ~self._case_bits:
            return True
        return not T.is_local(x) and free_unknowns(x) <= {*self.inputs.unknowns}

    def _earlier(self, term: Any, old: Term) -> Any:
        """A constant or an earlier term that is proved equal to this one, or else itself."""
        if type(term) is not Term or term.op in ("var", "not", "and", "or"):
            return term
        if term.op in ("ite", "add") and term.values and self.diagrams.of(term) is not None:
            return term  # a choice among constants is compared by its decision diagram, with no need of the solver
        is_shared = old in self.shared
        facts, hypotheses = self.relevant(term.unknowns)
        key = term, (*facts, *hypotheses)
        if (known := self.matcher.written.get(key)) is None and not is_shared and self._misses < _MOST_MISSES:
            known = term
            if (other := self._suggested(term)) is not None:
                if self.matcher.proves(facts, hypotheses, T.eq(term, other), Effort.GLANCE):
                    known = other
                else:
                    self._misses += 1
            self.matcher.written[key] = known
        if known is None or known is term:
            self._unsorted.append(term)
            return term
        return known

    def _suggested(self, term: Term) -> Any:
        if (values := self._values(term)) is None:
            return None
        for earlier in self._unsorted:
            if (known := self._values(earlier)) is not None:
                self._by_values.setdefault((earlier.is_bool, *known.tolist()), earlier)
        self._unsorted.clear()
        listed = values.tolist()
        if len(set(listed)) == 1:
            return listed[0] if term.is_bool or len(listed) >= _ENOUGH else None
        other = self._by_values.get((term.is_bool, *listed))
        # The answer is kept for other regions, which may not have any further unknown.
        return other if other is not None and not other.unknowns & self._case_bits & ~self._reach(term) else None

    def _reach(self, term: Term) -> int:
        facts, _ = self.relevant(term.unknowns)
        return bits_of([term, *facts])


def _oldest_test(goals: Iterable[Bool], shared: frozenset[Term]) -> Term | None:
    """The first comparison on which a choice of only one side turns."""
    tests = [term.args[0] for term in T.walk(goals, set(shared)) if term.op == "ite"]
    atoms = []
    for test in tests:
        if test.op in ("and", "or", "not"):
            tests += test.args
        else:
            atoms.append(test)
    bound = {term.args[1] for term in T.walk(goals) if term.op == "search"}
    closed = (atom for atom in sorted(set(atoms), key=lambda atom: atom.id) if bound.isdisjoint(free_unknowns(atom)))
    return next(closed, None)


def about_searches(roots: Sequence[Bool]) -> Iterator[Bool]:
    """Facts that relate two searches, so that the solver can see that they stop at the same pass.

    A search's test is false at every pass before its result. The solver is told so for just a few passes: the one at
    which another search ends, and those next to it.
    """
    searches = [term for term in T.walk(roots) if term.op == "search"]
    bound = {term.args[1] for term in searches}
    searches = [term for term in searches if bound.isdisjoint(free_unknowns(term))]
    for search, other in permutations(searches[-_MOST_SEARCHES:], 2):
        _, index, stop = search.args
        for at in (other, T.sub(other, 1), T.add(other, 1)):
            yield T.implies(T.and_(T.le(0, at), T.lt(at, search)), T.not_(substitution({index: at})(stop)))
