"""From an operator's code and a space to a suite, or to the score of one."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from ... import limits
from ...case import Case
from ...chips import CORES, UB
from ...dtypes import DTYPES
from ...errors import BrcError
from ...generator.goals import BOUNDARY, REJECTED, RULE, Coverage, Suite, Target, goals_of, reason_for
from ..calls import Call, Tiling
from ..code import OperatorCode
from ..ir.watching import WatchedHost
from ..proving import prove_folder
from ..proving.replay import native
from ..proving.subject import HostSubject
from ..space import FolderSpace
from .aims import INFECTION, failure_of, infection_of
from .killing import Killer
from .pool import REFUSED, Pool, Tried
from .seeking import Seeker

Progress = Callable[[str], None]
_OUTCOMES = {"rejected": REJECTED, "fault": "the host fails on it; "}


@dataclass(frozen=True)
class HostSuite:
    """A suite, with what the natively compiled host makes of each of its cases."""

    suite: Suite
    tilings: tuple[Tiling, ...]


class HostSearch:
    """The proof comes first. It gives the counterexamples, and holds the terms to native runs."""

    def __init__(
        self, code: OperatorCode, space: FolderSpace, seed: int, timeout: float, progress: Progress | None
    ) -> None:
        self.code, self.space, self.timeout, self.tell = code, space, timeout, progress or (lambda _: None)
        self.tell("proving the host")
        subjects: list[HostSubject] = []
        report = prove_folder(
            code,
            space,
            cache=False,
            seed=seed,
            timeout=timeout,
            then=lambda one, _: subjects.append(one),
            kind=WatchedHost,
        )
        self.pool, self.solver = Pool(subjects[0]), next(iter(subjects[0].hosts.values())).solver
        self.solver.deadline, self.solver.timed_out = time.process_time() + timeout, False
        self.seeker = Seeker(self.pool, self.solver, seed)
        self.killer = Killer(self.pool, self.seeker)
        self.failures = [failure_of(result.name) for result in report.results]
        self.impossible = {failure_of(result.name) for result in report.results if result.status == "proved"}
        for result in report.results:
            if result.counterexample:
                self.pool.credit(self.pool.add(code.call(result.counterexample)), failure_of(result.name))
        self.gaps = {
            f"{gap.place}: {gap.reason}" for g in self.seeker.grounds if not g.is_followed for gap in g.run.gaps
        }

    def attempts(self, cases: Iterable[Case]) -> list[Tried]:
        """A case takes the parameters that the space fixes. One that the definition does not allow reaches nothing."""
        calls: dict[Call, None] = {}
        for case in cases:
            with suppress(BrcError):
                calls[self.code.call(completed(self.space, case))] = None
        return [self.pool.attempt(call) for call in calls]

    def reached_by(self, cases: Sequence[Tried]) -> set[Target]:
        alive = [mutant for target, mutant in self.pool.aims.mutants.items() if target not in self.impossible]
        return self.killer.killed_by(cases, alive).union(*(tried.targets for tried in cases))

    def seek_branches(self) -> set[Target]:
        """Gives all that is proved impossible so far."""
        self.seeker.sample()
        self.impossible |= self.seeker.solve([RULE])
        return self.impossible

    def seek(self, known: set[Target], extras: bool) -> None:
        pool, seeker = self.pool, self.seeker
        self.tell("seeking the branches and boundaries")
        self.seek_branches()
        self.impossible |= seeker.solve([BOUNDARY, INFECTION])
        self.impossible |= {target for target in pool.aims.mutants if infection_of(target) in self.impossible}
        if extras:
            seeker.in_each_dtype()
        self.tell(f"trying {len(pool.aims.mutants)} mutants")
        richest = [tried for tried, _ in pool.cover(known, len(pool.tried), extras=False)]
        self.killer.try_few([*richest, *pool.tried.values()], known | self.impossible)
        settled = known | self.impossible | pool.best.keys()
        self.impossible |= self.killer.settle([m for target, m in pool.aims.mutants.items() if target not in settled])
        if all(tried.fitness >= REFUSED for tried in pool.tried.values()):
            self.tell("warning: the host takes none of the cases that were tried; `prove` says why")
        for gap in sorted(self.gaps)[:3]:
            self.tell(f"warning: some cases cannot be followed, so nothing is proved unreachable: {gap}")
        if self.solver.timed_out:
            self.tell("warning: the time ran out, and what is left is undecided; raise --timeout, or narrow the space")

    def score(self, cases: int, reached: set[Target]) -> Coverage:
        aims = self.pool.aims
        targets = [*(target for target in aims.targets if target.kind != INFECTION), *self.failures, *aims.mutants]
        goals = goals_of(sorted(dict.fromkeys(targets), key=_position), reached, self.pool.best, self.impossible)
        return Coverage(self.code.folder.given, {**self.space.describe(), "rank0": self.space.rank0}, cases, goals)


def _position(target: Target) -> tuple[object, ...]:
    file, *numbers = target.place.rsplit(":", 2)
    return not file, file, *map(int, numbers)


def without_rank0(space: FolderSpace) -> FolderSpace:
    if space.rank[1] == 0:
        raise BrcError("the space has only rank 0, which is left out; give a higher --rank")
    return replace(space, rank=(max(space.rank[0], 1), space.rank[1]), rank0=False)


def with_dtypes(space: FolderSpace, dtypes: Collection[str], who: str) -> FolderSpace:
    """The space without the combinations that have an input of another dtype."""
    chips = [
        replace(chip, combinations=tuple(one for one in chip.combinations if set(one.inputs) <= set(dtypes)))
        for chip in space.chips
    ]
    if not any(chip.combinations for chip in chips):
        raise BrcError(f"{who} has only the dtypes {', '.join(dtypes)}, and this space has none of them")
    return replace(space, chips=tuple(chip for chip in chips if chip.combinations))


def _writable(space: FolderSpace, progress: Progress | None) -> FolderSpace:
    others = [dtype for dtype in space.describe()["dtypes"] if dtype not in DTYPES]
    if others and progress:
        progress(f"warning: a case file cannot hold {', '.join(others)}, so those combinations are left out")
    return with_dtypes(space, DTYPES, "a case file")


def completed(space: FolderSpace, case: Case) -> Case:
    """Where the space has one chip, a case that names no platform has the largest of the space."""
    params = dict(space.attributes)
    if len(space.chips) == 1 and not case.soc:
        params |= {CORES: space.chips[0].platform.cores, UB: space.chips[0].platform.ub}
    return replace(case, params={**params, **case.params})


def folder_suite(
    code: OperatorCode,
    space: FolderSpace,
    *,
    max_cases: int = 100,
    seed: int = 0,
    extend: Iterable[Case] | None = None,
    progress: Progress | None = None,
    timeout: float = limits.HOST_SECONDS,
) -> HostSuite:
    """`timeout` is the CPU time for the proof, and then again for the search."""
    if max_cases < 1:
        raise BrcError(f"a suite needs room for at least one case, not {max_cases}")
    existing = list(extend or ())
    search = HostSearch(code, _writable(space, progress), seed, timeout, progress)
    known = search.reached_by(search.attempts(existing))
    search.seek(known, extras=extend is None)
    picks = search.pool.cover(known, max_cases, extras=extend is None)
    chosen = [tried for tried, _ in picks]
    # A mutant is credited only to one of the cases that kill it, and that one may have been left out.
    left_out = [
        m for target, m in search.pool.aims.mutants.items() if target in search.pool.best and target not in known
    ]
    reached = known.union(search.killer.killed_by(chosen, left_out), *(tried.targets for tried in chosen))
    tilings = {tiling.call: tiling for tiling in native(search.pool.subject, [tried.call for tried in chosen])}
    taken = {str(case.id) for case in existing}
    ids = (n for n in count(1) if str(n) not in taken)
    cases, told = [], set(known)
    for tried, targets in picks:
        reason = reason_for([target for target in targets if target not in told])
        cases.append((replace(tried.call.case(), id=next(ids)), _OUTCOMES.get(tilings[tried.call].status, "") + reason))
        told.update(targets)
    suite = Suite(tuple(cases), search.score(len(existing) + len(cases), reached))
    return HostSuite(suite, tuple(tilings[tried.call] for tried in chosen))


def folder_coverage(
    code: OperatorCode,
    space: FolderSpace,
    cases: Iterable[Case],
    *,
    seed: int = 0,
    progress: Progress | None = None,
    timeout: float = limits.HOST_SECONDS,
) -> Coverage:
    """The cases may lie outside the space."""
    given = list(cases)
    search = HostSearch(code, _writable(space, progress), seed, timeout, progress)
    reached = search.reached_by(search.attempts(given))
    search.solver.deadline = time.process_time() + timeout
    search.seek(reached, extras=False)
    return search.score(len(given), reached)
