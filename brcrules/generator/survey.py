"""Looks for a case for every target and mutant of a space: by sampling first, then with the solver."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..batch.arrays import Array, Program
from ..case import Case
from ..errors import BrcError
from ..evaluate.region import Region, regions
from ..language import terms as T
from ..language.pack import Pack
from ..language.terms import Bool
from ..prover.decide import FAIR, GLANCE, Decider
from ..prover.solver import Solver
from ..space import Space, describe
from .judge import Judge, holds, target_of
from .mutation import mutants_of
from .points import Rng, Sampler, distinct
from .spelling import spelled, spellings
from .targets import EXTRA, MUTANT, Scope, Target

Progress = Callable[[str], None]

_SAMPLES = 3000  # for each region
_SNAPPED = 1200
_COMMON = 0.04  # a mutant that this share of one region's samples kills is not tried in further regions
_KEPT = 2  # of the smallest and of the richest cases that reach each target
_SPELLED_REGIONS = 8
_CALLS_EACH, _CALLS_IN_ALL = 400, 12_000  # to the solver. Counted, not timed, so that a seed gives one suite.


class Ground:
    """One region, with the cases that are kept there as candidates."""

    def __init__(self, region: Region, scope: Scope, solver: Solver) -> None:
        self.region, self.solver = region, solver
        self.judge = Judge(region.pack, scope, region.frame)
        self.sampler = Sampler(region, list(self.judge.sightings.edges))
        self.points = np.zeros((len(self.sampler.unknowns), 0), np.int64)
        self.has_errors = False

    def hits(self, points: Array) -> dict[Target, Array]:
        return self.judge.hits(self.sampler.given(points), points.shape[1])

    def anywhere(self, condition: Bool) -> bool:
        return bool(holds(Program([condition]), self.sampler.given(self.points), self.points.shape[1]).any())

    def offspring(self, rng: Rng, parents: Array, count: int) -> Array:
        """Cases near the parents, many of them on a boundary."""
        if not parents.shape[1]:
            return parents
        drawn = parents[:, rng.integers(0, parents.shape[1], count)]
        varied = self.sampler.vary(rng, drawn)
        snapped = self.sampler.snap(rng, np.concatenate([drawn[:, : count // 4], varied[:, : count // 2]], axis=1))
        return np.concatenate([varied, snapped], axis=1)

    @cached_property
    def decider(self) -> Decider:
        """With the invariants that hold here as lemmas: they are what rules out most targets."""
        decider = Decider(self.region, self.solver)
        for claim in self.region.host.invariants:
            if not self.anywhere(claim.broken):
                decider.lemma((*claim.assumed, *claim.guard), claim.holds, FAIR, claim.name)
        return decider

    def never(self, condition: Bool, effort: int = FAIR, kind: object = None) -> bool:
        """Whether it is proved that no case of the region that meets the assumptions meets the condition."""
        *guard, last = T.conjuncts(condition) or [True]
        if condition is False:
            return True
        return not self.anywhere(condition) and self.decider.proves(
            (*self.sampler.assumed, *guard), T.not_(last), effort, kind
        )


class Survey:
    """`reached` has the targets for which a case was found, and `impossible` those for which there is proved to be none."""

    def __init__(self, pack: Pack, space: Space, seed: int, progress: Progress | None = None) -> None:
        if not isinstance(seed, int) or seed < 0:
            raise BrcError(f"the seed must be a whole number from 0 up, not {seed}")
        self.pack, self.space, self.rng, self.solver = pack, space, np.random.default_rng(seed), Solver()
        self.tell = progress or (lambda _: None)
        every = [r for r in regions(pack, space) if not _assumed_away(r)]
        if not every:
            raise BrcError("no case of this space meets the pack's assumptions")
        self.scope = Scope.of(every, describe(pack, space)["dtypes"])
        self.grounds = [Ground(region, self.scope, self.solver) for region in every]
        self.mutants = {target_of(mutant): mutant for mutant in mutants_of(pack)}
        self.targets = list(dict.fromkeys(t for g in self.grounds for t in g.judge.tests if t.kind != EXTRA))
        self.targets += self.mutants
        self.reached: set[Target] = set()
        self.common: set[Target] = set()
        self.impossible: set[Target] = set()
        self.tell(f"sampling for {len(self.targets) - len(self.mutants)} targets and {len(self.mutants)} mutants")
        for ground in sorted(
            self.grounds, key=lambda g: (g.region.empty, abs(g.region.count - 2), _turn(g.region.rank))
        ):
            self._explore(ground)
        self.spelled = self._spelled()
        self.targets += self.spelled
        self.reached.update(self.spelled)

    def _spelled(self) -> dict[Target, Case]:
        """A case for each target that lies in how the shapes are written."""
        found: dict[Target, Case] = {}
        for ground in self.grounds[:_SPELLED_REGIONS]:
            order = np.argsort(ground.sampler.volume(ground.points), kind="stable")
            for k in (*order[:3], *order[:: len(order) // 16 + 1]):
                for case in spellings(self.pack, self.space, ground.sampler.case(ground.points[:, k]), self.rng, 12):
                    found |= {t: case for t in spelled(self.pack, case) if t.kind != EXTRA and t not in found}
        return found

    def settle(self, known: set[Target]) -> None:
        """Give the solver what neither the samples nor the cases at hand have reached."""
        left = [target for target in self.targets if target not in self.reached and target not in known]
        self.tell(f"asking the solver about the {len(left)} that are left")
        for target in left:
            if target not in self.reached:
                self._settle(target)
        if not any(ground.points.shape[1] for ground in self.grounds):
            raise BrcError("no case of this space was found that meets the pack's assumptions")

    def _explore(self, ground: Ground) -> None:
        rng, sampler = self.rng, ground.sampler
        share = 8 if ground.region.empty else 1
        points = sampler.sample(rng, _SAMPLES // share)
        ground.points = distinct(np.concatenate([points, sampler.snap(rng, points[:, : _SNAPPED // share])], axis=1))
        ground.has_errors = ground.anywhere(ground.judge.original.error)
        for target, mutant in self.mutants.items():
            if target not in self.common:
                ground.judge.watch(mutant, whole=ground.has_errors)
        hits = ground.hits(ground.points)
        self.common.update(t for t, row in hits.items() if row.sum() > max(8, _COMMON * row.size))
        self._keep(ground, ground.points, hits)
        for _ in range(2):
            self.add(ground, ground.offspring(rng, ground.points, _SNAPPED // share))

    def add(self, ground: Ground, points: Array) -> None:
        points = distinct(np.concatenate([ground.points, points], axis=1))
        self._keep(ground, points, ground.hits(points))

    def _keep(self, ground: Ground, points: Array, hits: dict[Target, Array]) -> None:
        hits = {target: row for target, row in hits.items() if row.any()}
        self.reached.update(hits)
        traits = ground.judge.traits(ground.sampler.given(points), points.shape[1])
        rows = np.array([*hits.values(), *(row for _, row in self.pairs(hits, traits))]).reshape(
            -1, points.shape[1] or 1
        )
        richness = ((1 << 16) // (1 + rows.sum(axis=1))).astype(np.float32) @ rows
        kept = np.zeros(points.shape[1], bool)
        for merit in (-ground.sampler.volume(points), richness) if hits else ():
            order = np.argsort(-merit, kind="stable")
            ranked = rows[:, order]
            for _ in range(_KEPT):
                best = ranked.argmax(axis=1)
                kept[order[best]] = True
                ranked[np.arange(len(ranked)), best] = False
        ground.points = points[:, kept]

    def pairs(self, hits: dict[Target, Array], traits: dict[str, Array]) -> Iterator[tuple[Target, Array]]:
        """Extra targets: each that few cases reach, once more with each element size and each broadcast input."""
        for target, row in hits.items():
            if target.kind != EXTRA and target not in self.common:
                for name, trait in traits.items():
                    if (both := row & trait).any():
                        yield Target(EXTRA, describe_target(target), f"with {name}", target.place), both

    def _settle(self, target: Target) -> None:
        """Find a case for the target, or prove that there is none, or give up."""
        budget = min(self.solver.calls + _CALLS_EACH, _CALLS_IN_ALL)
        decided = True
        for ground in self.grounds:
            try:
                exact, parts = self._question(ground, target, budget)
            except BrcError:
                decided = False
                continue
            for part in parts:
                if self.solver.calls > budget:
                    return
                if ground.never(part, FAIR, target):
                    continue
                case, none = ground.decider.solve(T.and_(*ground.sampler.assumed, part))
                decided &= none
                if case and self._confirm(ground, target, case):
                    return
        if decided:
            self.impossible.add(target)

    def _question(self, ground: Ground, target: Target, budget: int) -> tuple[Bool, Sequence[Bool]]:
        if target.kind != MUTANT:
            exact, parts = ground.judge.tests.get(target, False), ground.judge.sightings.conditions.get(target, [])
        else:
            never = lambda test: self.solver.calls <= budget and ground.never(test, GLANCE, (target, "value"))  # noqa: E731
            difference = ground.judge.original.difference(self.mutants[target], never=never)
            exact, parts = difference.exact, difference.parts
        return exact, [] if exact is False else [exact] if ground.has_errors else parts

    def _confirm(self, ground: Ground, target: Target, case: Case) -> bool:
        """Replay the solver's case, and keep it with its neighbours."""
        if (point := ground.sampler.point(case)) is None:
            return False
        if target.kind == MUTANT:
            ground.judge.watch(self.mutants[target], whole=True)
        self.add(ground, np.concatenate([point, ground.offspring(self.rng, point, 200)], axis=1))
        return target in self.reached


def describe_target(target: Target) -> str:
    return f"kills the mutant where {target}" if target.kind == MUTANT else str(target)


def _assumed_away(region: Region) -> bool:
    value = T.Rewriter(
        {region.frame.out.numel: 0} if region.empty and isinstance(region.frame.out.numel, T.Term) else {}
    )
    return any(value(claim.broken) is True for claim in region.host.assumptions)


def _turn(rank: int) -> tuple[bool, int]:
    """Ranks 3 and 1 go first: they are quick to evaluate, and between them kill most mutants."""
    return rank != 3, rank
