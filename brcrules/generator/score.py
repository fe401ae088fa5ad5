"""Scores a suite: what it reaches and kills, out of all that some case of the space can."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .. import limits
from ..batch.groups import groups_of_cases
from ..case import Case
from ..errors import BrcError
from ..evaluate.frame import Frame, frame_of
from ..evaluate.region import regions
from ..language.pack import Pack
from ..space import Space, describe, param_ranges
from ..symbolic.arrays import Array
from ..symbolic.terms import Term
from .candidates import Candidates
from .goals import Coverage, Target, goals_of
from .judge import CaseSet, Judge, witness
from .original import Original
from .settle import settle
from .spelling import spelled
from .survey import Exploration, Progress, assumed_away

# What one device can run.
DEVICE_SPACE = Space(inputs=2, same_dtype=True, declared_ranges=False, max_elements=1 << 27)
_WORTH_GROUPING = 20  # fewer cases are quicker to run one by one than as terms
_AT_ONCE = 4096  # cases whose values are held in memory together


def device_space(pack: Pack) -> Space:
    """The default space. It has two inputs, unless the pack plainly takes only another number."""
    for count in dict.fromkeys((2, *range(1, limits.INPUTS + 1))):
        space = replace(DEVICE_SPACE, inputs=count)
        if any(not r.empty and not assumed_away(r) and not r.host.stopped for r in regions(pack, space)):
            return space
    return DEVICE_SPACE


def coverage(
    pack: Pack,
    cases: Iterable[Case],
    space: Space | None = None,
    *,
    seed: int = 0,
    rank0: bool = True,
    progress: Progress | None = None,
    kernels: bool = True,
    thorough: bool = False,
) -> Coverage:
    """Score cases against the rules, boundaries and mutants of a space: by default, the one of `generate`.

    A case takes the parameters that the space fixes, unless it has its own. It may lie outside the space.
    Without `rank0`, the space has no input of rank 0. `kernels` and `thorough` are as for `generate`.
    """
    given = list(cases)
    search = Exploration(pack, space or device_space(pack), seed, rank0, progress, kernels)
    reached = reached_by(search, given)
    search.seek_targets()
    Candidates(search, (), extras=False).try_on_mutants(reached)
    search.seek_mutants(reached, thorough)
    settle(search, reached, thorough)
    return coverage_of(search, len(given), reached)


def coverage_of(search: Exploration, cases: int, reached: set[Target]) -> Coverage:
    goals = goals_of(search.targets, reached, search.reached, search.impossible)
    return Coverage(search.pack.name, {**describe(search.pack, search.space), "rank0": search.rank0}, cases, goals)


def reached_by(search: Exploration, cases: Sequence[Case], known: Collection[Target] = ()) -> set[Target]:
    """All that these cases reach, in the space or out of it, together with what they are `known` to."""
    pack, reached = search.pack, set(known)
    inside: dict[int, list[tuple[Array, Frame]]] = {}
    framed, outside = list(_framed(search, cases)), []
    homes = {(g.region.count, g.region.rank, g.region.empty): k for k, g in enumerate(search.grounds)}
    for case, frame in framed:
        reached.update(spelled(pack, case))
        home = homes.get((len(frame.inputs), len(frame.out.dims), 0 in frame.out.dims))
        if home is not None and (point := search.grounds[home].sampler.point(case)) is not None:
            inside.setdefault(home, []).append((point, frame))
        else:
            outside.append((case, frame))

    def try_mutants(bench: CaseSet) -> None:
        alive = [m for t, m in search.mutants.items() if t not in reached and t not in search.impossible]
        reached.update(mutant.target for mutant in alive if bench.kills(mutant, whole=True))

    def score(judge: Judge, given: Mapping[Term, Array], count: int, mutants: bool = True) -> None:
        for start in range(0, count, _AT_ONCE):
            part = {term: values[start : start + _AT_ONCE] for term, values in given.items()}
            size = min(count - start, _AT_ONCE)
            reached.update(target for target, row in judge.hits(part, size).items() if row.any())
            if mutants:
                try_mutants(judge.bench(part, size))

    for killed in search.try_singly((case for case, _ in framed), reached | search.impossible):
        reached.update(killed)
    for home, members in sorted(inside.items()):
        ground, together = search.grounds[home], len(members) >= _WORTH_GROUPING
        points = np.concatenate([point for point, _ in members], axis=1)
        score(ground.judge, ground.sampler.given(points), len(members), mutants=together)
        for _, frame in () if together else members:
            with suppress(BrcError):
                try_mutants(witness(Original(pack, frame, symbolic=False)))
    alone = dict(enumerate(frame for _, frame in outside))
    for group in groups_of_cases(pack, [case for case, _ in outside]):
        if group.rows.size >= _WORTH_GROUPING:
            with suppress(BrcError):
                score(Judge(Original(pack, group.layout.frame), search.scope), group.given, group.rows.size)
                for k in group.rows.tolist():
                    del alone[k]
    for frame in alone.values():
        with suppress(BrcError):  # a case that takes the pack past a limit reaches nothing
            score(Judge(Original(pack, frame, symbolic=False), search.scope), {}, 1)
    return reached


def _framed(search: Exploration, cases: Sequence[Case]) -> Iterable[tuple[Case, Frame]]:
    """Each distinct case with the space's parameters. One that never gets as far as the rules is left out."""
    pack, space = search.pack, search.space
    fixed = {name: low for name, (low, high) in param_ranges(pack, space).items() if low == high}
    for case in dict.fromkeys(replace(case, params={**fixed, **case.params}, id=None) for case in cases):
        try:
            case = space.operator.apply(case) if space.operator else case
            pack.check_params(case.params)
            frame = frame_of(pack, case)
        except BrcError:
            continue
        yield case, frame
