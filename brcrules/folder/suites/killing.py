"""Kills a host's mutants, or proves them equivalent.

A case kills a mutant if the host has no fault on it, and the mutant has one, or differs in whether it takes the case,
in an integer field or in the launch. Every kill is that of a run on the case's own numbers.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...generator.goals import Target
from ...symbolic import terms as T
from ...symbolic.terms import Bool
from ..calls import Call
from ..ir import Inputs, Run
from ..ir.point import NoValueHere
from ..ir.watching import ENDLESS
from ..proving.claims import at_some_turn
from .aims import infection_of
from .pool import FAULTY, RUN_SECONDS, Pool, Tried
from .seeking import RegionQuestions, Seeker
from .slips import HostMutant

_FEW_RUNS = 8  # on single cases, after which one run on terms is cheaper
_FIRST_REGIONS = 6  # that are tried on every mutant, before any one mutant is followed in them all
_MOST_FAILURES = 2


def _patience(run: Run) -> int:
    """The visits after which a mutant is taken never to end."""
    return 4 * len(run.visits) + 400


def _differences(run: Run, other: Run) -> Iterator[Bool]:
    """The ways in which a case that passes the checks of the first run can tell the second from it."""
    yield T.and_(run.accepts, T.not_(other.accepts))
    yield T.and_(other.accepts, T.not_(run.accepts))
    both = T.and_(run.accepts, other.accepts)
    if run.fields.keys() != other.fields.keys():
        yield both
    for name, value in run.fields.items():
        yield T.and_(both, T.not_(T.eq(value, other.fields.get(name, value))))
    passed = {(check.guard, check.condition) for check in run.checks if check.fatal}
    for check in other.checks:
        if check.fatal and (check.guard, check.condition) not in passed:
            yield T.and_(*check.guard, *check.given, T.not_(check.condition))


class Killer:
    def __init__(self, pool: Pool, seeker: Seeker) -> None:
        self.pool, self.seeker = pool, seeker
        self._spared: set[tuple[Target, Call]] = set()

    def kills(self, mutant: HostMutant, tried: Tried) -> bool:
        call, target = tried.call, mutant.target
        if target in tried.targets or infection_of(target) not in tried.targets or (target, call) in self._spared:
            return target in tried.targets
        run = self.pool.trace(call)
        if not run.gaps and not any(check.fatal for check in run.checks):
            other = self.pool.host(call).run_mutant(
                mutant.spot, mutant.slip.wrong, Inputs.of_call(call), call.attributes, _patience(run), RUN_SECONDS
            )
            if other.gaps[-1].reason == ENDLESS if other.gaps else any(_differences(run, other)):
                self.pool.credit(tried, target)
                return True
        self._spared.add((target, call))
        return False

    def _infected(self, mutant: HostMutant, cases: Iterable[Tried]) -> list[Tried]:
        infection = infection_of(mutant.target)
        return [tried for tried in cases if infection in tried.targets]

    def try_few(self, cases: Sequence[Tried], known: set[Target]) -> None:
        """Each mutant on the first few of the cases that make its spot go wrong."""
        for mutant in list(self.pool.aims.mutants.values()):
            if mutant.target not in known and not self.seeker.is_late:
                infected = sorted(self._infected(mutant, cases), key=lambda tried: tried.fitness)
                any(self.kills(mutant, tried) for tried in infected[:_FEW_RUNS] if tried.fitness != FAULTY)

    def killed_by(self, cases: Sequence[Tried], mutants: Iterable[HostMutant]) -> set[Target]:
        """All the mutants that these cases kill, however long that takes."""
        return {
            mutant.target
            for mutant in mutants
            if any(mutant.target in tried.targets for tried in cases)
            or any(self.kills(mutant, tried) for tried in self._suspects(mutant, self._infected(mutant, cases)))
        }

    def _suspects(self, mutant: HostMutant, cases: Sequence[Tried]) -> Iterator[Tried]:
        """The cases, without those that the mutant's terms show to be harmless."""
        yield from cases[:_FEW_RUNS]
        subject, homes = self.pool.subject, defaultdict(list)
        for tried in cases[_FEW_RUNS:]:
            if tried.call.attributes == subject.space.attributes and (found := subject.located(tried.call)):
                homes[found[0]].append((tried, found[1]))
            else:
                yield tried
        for followed, members in homes.items():
            differs: Bool = True
            if len(members) > _FEW_RUNS and not followed.run.gaps:
                other = self._followed(mutant, followed.run, members[0][0].call, RUN_SECONDS)
                turns = {**followed.run.turns, **other.turns}
                differs = bool(other.gaps) or T.or_(
                    *(at_some_turn(d, turns) for d in _differences(followed.run, other))
                )
            for tried, point in members:
                try:
                    yield from [tried] if point.of(differs) else []
                except NoValueHere:
                    yield tried

    def _followed(self, mutant: HostMutant, run: Run, call: Call, seconds: float) -> Run:
        host = self.pool.host(call)
        return host.run_mutant(mutant.spot, mutant.slip.wrong, run.inputs, call.attributes, _patience(run), seconds)

    def settle(self, mutants: Sequence[HostMutant]) -> set[Target]:
        """Seek a case for each of these survivors in every region. Gives those that are proved to have none."""
        walks = {mutant.target: self._walk(mutant) for mutant in mutants}
        equivalent: set[Target] = set()
        for most in (_FIRST_REGIONS, len(self.seeker.grounds) + 1):
            for target, walk in list(walks.items()):
                for _ in range(most):
                    if self.seeker.is_late:
                        return equivalent
                    if (verdict := next(walk)) is not None:
                        equivalent |= {target} if verdict else set()
                        del walks[target]
                        break
        return equivalent

    def _walk(self, mutant: HostMutant) -> Iterator[bool | None]:
        """None after each region in which the mutant was followed, and at last whether it is equivalent."""
        infection, failures = infection_of(mutant.target), 0
        distinct = set(self.pool.subject.domains())
        for ground in sorted(self.seeker.grounds, key=lambda one: (one.region not in distinct, not one.region.rank)):
            ways = self.pool.aims.conditions(ground.run, ground.region.call({}), infection.__eq__).get(infection, [])
            if all(ground.any_case(way)[1] for way in ways):
                failures += not ground.is_followed
                continue
            failures += not self._is_harmless(mutant, ground)
            if mutant.target in self.pool.best or failures > _MOST_FAILURES:
                break
            yield None
        yield not failures

    def _is_harmless(self, mutant: HostMutant, ground: RegionQuestions) -> bool:
        """Whether it is proved that no case of the region kills the mutant. One that does is put in the pool."""
        seconds = min(self.seeker.solver.deadline - time.process_time(), RUN_SECONDS)
        other = self._followed(mutant, ground.run, ground.region.call({}), seconds)
        ways = [*_differences(ground.run, other), *(T.and_(*gap.guard, *gap.given) for gap in other.gaps)]
        ways = [way for way in dict.fromkeys(ways) if not ground.is_known_empty(way)]
        if ways and (call := ground.sampled(T.or_(*ways))) and self.kills(mutant, self.pool.add(call)):
            return False
        for way in ways:
            call, none = ground.any_case(way)
            if not none:
                any(one and self.kills(mutant, self.pool.add(one)) for one in (ground.fit_case(way), call))
                return False
        return ground.is_followed
