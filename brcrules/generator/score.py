"""Scores a suite: what it reaches and kills, out of all that some case of the space can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..batch.groups import groups_of_cases
from ..case import Case
from ..errors import BrcError
from ..evaluate.frame import Frame, frame_of
from ..language.pack import Pack
from ..space import Space, describe, param_ranges
from ..symbolic.arrays import Array
from ..symbolic.terms import Term
from .difference import Original
from .judge import Judge
from .settle import settle
from .spelling import spelled
from .survey import Progress, Survey
from .targets import KINDS, Target

# What one device can run.
DEVICE_SPACE = Space(inputs=2, same_dtype=True, declared_ranges=False, max_elements=1 << 27)
STATUSES = ("reached", "missed", "impossible", "undecided")
_WORTH_GROUPING = 12
_SINGLY = 40


@dataclass(frozen=True)
class Goal:
    """A rule, counterexample, boundary or mutant (its `kind`), and what became of it.

    `reached`: a case of the suite reaches it, or kills it. `missed`: none does, but a case of the space would.
    `impossible`: it is proved that no case of the space does. `undecided`: neither a case nor a proof was found.
    """

    kind: str
    name: str
    place: str  # in the pack, where there is one
    status: str


@dataclass(frozen=True)
class Coverage:
    pack: str
    space: Mapping[str, Any]
    cases: int
    goals: tuple[Goal, ...]

    def counts(self, kind: str) -> dict[str, int]:
        """How many goals of this kind have each status."""
        counted = Counter(goal.status for goal in self.goals if goal.kind == kind)
        return {status: counted[status] for status in STATUSES}

    def to_json(self) -> dict[str, Any]:
        head = {"pack": self.pack, "space": dict(self.space), "cases": self.cases}
        return {**head, "counts": {kind: self.counts(kind) for kind in KINDS}, "goals": [vars(g) for g in self.goals]}


def coverage(
    pack: Pack,
    cases: Iterable[Case],
    space: Space | None = None,
    *,
    seed: int = 0,
    rank0: bool = True,
    progress: Progress | None = None,
) -> Coverage:
    """Score cases against the rules, boundaries and mutants of a space: by default, the one of `generate`.

    A case takes the parameters that the space fixes, unless it has its own. It may lie outside the space.
    Without `rank0`, the space has no input of rank 0.
    """
    given = list(cases)
    survey = Survey(pack, space or DEVICE_SPACE, seed, rank0, progress)
    reached = reached_by(survey, given)
    settle(survey, reached)
    return coverage_of(survey, len(given), reached)


def coverage_of(survey: Survey, cases: int, reached: set[Target]) -> Coverage:
    def status(target: Target) -> str:
        known = zip(STATUSES, (reached, survey.reached, survey.impossible))
        return next((name for name, targets in known if target in targets), "undecided")

    targets = sorted(survey.targets, key=lambda target: KINDS.index(target.kind))
    goals = tuple(Goal(target.kind, str(target), target.place, status(target)) for target in targets)
    return Coverage(survey.pack.name, {**describe(survey.pack, survey.space), "rank0": survey.rank0}, cases, goals)


def reached_by(survey: Survey, cases: Sequence[Case]) -> set[Target]:
    """All that these cases reach, in the space or out of it."""
    pack, reached = survey.pack, set[Target]()
    inside: dict[int, list[Array]] = {}
    frames, outside = [], []
    homes = {(g.region.count, g.region.rank, g.region.empty): k for k, g in enumerate(survey.grounds)}
    for case, frame in _framed(survey, cases):
        reached.update(spelled(pack, case))
        frames.append(frame)
        home = homes.get((len(frame.inputs), len(frame.out.dims), 0 in frame.out.dims))
        if home is not None and (point := survey.grounds[home].sampler.point(case)) is not None:
            inside.setdefault(home, []).append(point)
        else:
            outside.append((case, frame))

    def score(judge: Judge, given: Mapping[Term, Array], count: int) -> None:
        reached.update(target for target, row in judge.hits(given, count).items() if row.any())
        unseen = [t for t in survey.mutants if t not in reached and t not in survey.impossible and t not in judge.tests]
        for target in unseen:
            judge.watch(survey.mutants[target], whole=True)
        if unseen:
            reached.update(target for target, row in judge.hits(given, count).items() if row.any())

    # Most mutants fall to the first few cases, and single cases are quicker than terms.
    for frame in frames[:_SINGLY]:
        with suppress(BrcError):
            witness = Original(pack, frame, symbolic=False)
            easy = (t for t in survey.mutants if t in survey.common and t not in reached)
            reached.update([target for target in easy if witness.kills(survey.mutants[target])])
    for home, columns in sorted(inside.items()):
        ground = survey.grounds[home]
        score(ground.judge, ground.sampler.given(np.concatenate(columns, axis=1)), len(columns))
    alone = dict(enumerate(frame for _, frame in outside))
    for group in groups_of_cases(pack, [case for case, _ in outside]):
        if group.rows.size >= _WORTH_GROUPING:
            with suppress(BrcError):
                score(Judge(pack, survey.scope, group.layout.frame), group.given, group.rows.size)
                for k in group.rows.tolist():
                    del alone[k]
    for frame in alone.values():
        with suppress(BrcError):  # a case that takes the pack past a limit reaches nothing
            score(Judge(pack, survey.scope, frame, symbolic=False), {}, 1)
    return reached


def _framed(survey: Survey, cases: Sequence[Case]) -> Iterable[tuple[Case, Frame]]:
    """Each distinct case with the space's parameters. One that never gets as far as the rules is left out."""
    pack, space = survey.pack, survey.space
    fixed = {name: low for name, (low, high) in param_ranges(pack, space).items() if low == high}
    for case in dict.fromkeys(replace(case, params={**fixed, **case.params}, id=None) for case in cases):
        try:
            case = space.operator.apply(case) if space.operator else case
            pack.check_params(case.params)
            frame = frame_of(pack, case)
        except BrcError:
            continue
        yield case, frame
