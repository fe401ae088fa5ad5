"""Looks for a case for every target and mutant of a space, by sampling."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

import numpy as np

from ..case import Case
from ..errors import BrcError
from ..evaluate.frame import frame_of
from ..evaluate.region import Region, regions
from ..language.pack import Pack
from ..space import Space, describe
from ..symbolic import terms as T
from ..symbolic.arrays import Array, Values
from ..symbolic.terms import Bool
from .difference import Original
from .judge import Judge, probed, target_of
from .mutation import mutants_of
from .points import Rng, Sampler, distinct
from .spelling import spelled, spellings
from .targets import EXTRA, MUTANT, Scope, Target

Progress = Callable[[str], None]

_SAMPLES, _SNAPPED = 2000, 800  # in each region
_SCREENING = 8  # cases of each of a few regions
_WITNESSES = 4  # of those, how many each mutant is tried on
_COMMON = 0.04  # a mutant that this share of one region's samples kills is not tried in further regions
_HOMES = 3  # nor is one that is killed in so many
_KEPT = 2  # of the smallest and of the richest cases that reach each target
_MANY_REGIONS = 12  # with more, each gets fewer samples and keeps fewer
_SPELLED_RANK = 4


class Ground:
    """One region, with the cases that are kept there as candidates."""

    def __init__(self, region: Region, scope: Scope, crowded: bool, rank0: bool) -> None:
        self.region = region
        self.judge = Judge(region.pack, scope, region.frame, facts=region.facts)
        self.sampler = Sampler(region, list(self.judge.sightings.edges), rank0)
        self.points = np.zeros((len(self.sampler.unknowns), 0), np.int64)
        self.has_errors = False
        self._valued: Array = None  # the points that `_values` is about
        self._values = Values({})
        self.share = 8 if region.empty else 2 if crowded else 1  # little happens to an empty output

    def sow(self, rng: Rng) -> None:
        points = self.sampler.sample(rng, _SAMPLES // self.share)
        snapped = self.sampler.snap(rng, points[:, : _SNAPPED // self.share])
        self.points = distinct(np.concatenate([points, snapped], axis=1))
        self.has_errors = self.anywhere(self.judge.original.error)

    def hits(self, points: Array) -> dict[Target, Array]:
        return self.judge.hits(self.sampler.given(points), points.shape[1])

    def anywhere(self, condition: Bool) -> bool:
        if self._valued is not self.points:
            self._valued, self._values = self.points, Values(probed(self.sampler.given(self.points)))
        return bool(self.points.shape[1] and self._values.of(condition).any())

    def offspring(self, rng: Rng, parents: Array, count: int) -> Array:
        """Cases near the parents, many of them on a boundary."""
        if not parents.shape[1]:
            return parents
        drawn = parents[:, rng.integers(0, parents.shape[1], count)]
        varied = self.sampler.vary(rng, drawn)
        snapped = self.sampler.snap(rng, np.concatenate([drawn[:, : count // 4], varied[:, : count // 2]], axis=1))
        return np.concatenate([varied, snapped], axis=1)


class Survey:
    """`reached` has the targets for which a case was found. `settle` fills `impossible`, with proofs."""

    def __init__(
        self, pack: Pack, space: Space, seed: int, rank0: bool = True, progress: Progress | None = None
    ) -> None:
        if not isinstance(seed, int) or seed < 0:
            raise BrcError(f"the seed must be a whole number from 0 up, not {seed}")
        self.pack, self.space, self.rng = pack, space, np.random.default_rng(seed)
        self.rank0, self.tell = rank0, progress or (lambda _: None)
        every = [region for region in regions(pack, space) if not _assumed_away(region)]
        if not every:
            raise BrcError("no case of this space meets the pack's assumptions")
        self.scope = Scope.of(every, describe(pack, space)["dtypes"])
        self.crowded = sum(not region.empty for region in every) > _MANY_REGIONS
        self.grounds = [Ground(region, self.scope, self.crowded, rank0) for region in every]
        self.mutants = {target_of(mutant): mutant for mutant in mutants_of(pack)}
        self.targets = list(dict.fromkeys(t for g in self.grounds for t in g.judge.tests if t.kind != EXTRA))
        self.tell(f"sampling for {len(self.targets)} targets and {len(self.mutants)} mutants")
        self.reached: set[Target] = set()
        self.common: set[Target] = set()
        self.impossible: set[Target] = set()
        self._homes: Counter[Target] = Counter()
        order = sorted(self.grounds, key=lambda g: (g.region.empty, abs(g.region.count - 2), g.region.rank))
        for ground in order:
            ground.sow(self.rng)
        self._screen([ground for ground in order if not ground.region.empty][:4])
        for ground in order:
            self._explore(ground)
        self.spelled = self._spelled()
        self.reached.update(self.spelled)
        self.targets += [*self.spelled, *self.mutants]

    def _screen(self, grounds: Sequence[Ground]) -> None:
        """Set aside the mutants that most suites kill by chance. Single cases are the quickest way to see that."""
        witnesses = [
            Original(self.pack, frame_of(self.pack, ground.sampler.case(ground.points[:, k])), symbolic=False)
            for k, ground in product(range(_WITNESSES), reversed(grounds))
            if k < ground.points.shape[1]
        ]
        for target, mutant in self.mutants.items():
            if len(list(islice((witness for witness in witnesses if witness.kills(mutant)), 2))) == 2:
                self.common.add(target)
                self.reached.add(target)

    def pursue(self, targets: Sequence[Target]) -> None:
        """Tell from now on which cases kill these mutants, which were set aside."""
        for ground, target in product(self.grounds, targets):
            ground.judge.watch(self.mutants[target], whole=True)

    def _explore(self, ground: Ground) -> None:
        for target, mutant in self.mutants.items():
            if target not in self.common and self._homes[target] < _HOMES:
                ground.judge.watch(mutant, whole=ground.has_errors)
        hits = ground.hits(ground.points)
        self.common.update(t for t, row in hits.items() if row.sum() > max(8, _COMMON * row.size))
        self._homes.update(target for target, row in hits.items() if row.any())
        self._keep(ground, ground.points, hits)
        for _ in range(2):
            self.add(ground, ground.offspring(self.rng, ground.points, _SNAPPED // ground.share))

    def add(self, ground: Ground, points: Array) -> None:
        points = distinct(np.concatenate([ground.points, points], axis=1))
        self._keep(ground, points, ground.hits(points))

    def _keep(self, ground: Ground, points: Array, hits: dict[Target, Array]) -> None:
        if not (hits := {target: row for target, row in hits.items() if row.any()}):
            ground.points = points[:, :_SCREENING]
            return
        self.reached.update(hits)
        traits = {} if self.crowded else ground.judge.traits(ground.sampler.given(points), points.shape[1])
        rows = np.array([*hits.values(), *(row for _, row in self.pairs(hits, traits))])
        richness = np.zeros(points.shape[1], np.int64)
        for cases in map(np.flatnonzero, rows):
            richness[cases] += (1 << 16) // cases.size
        kept = np.arange(points.shape[1]) < _SCREENING  # these kill the mutants that were set aside
        for merit in (-ground.sampler.volume(points), richness):
            order = np.argsort(-merit, kind="stable")
            ranked = rows.take(order, axis=1)
            for _ in range(1 if self.crowded else _KEPT):
                best = ranked.argmax(axis=1)
                kept[order[best]] = True
                ranked[np.arange(len(ranked)), best] = False
        ground.points = points[:, kept]

    def pairs(self, hits: dict[Target, Array], traits: dict[str, Array]) -> Iterator[tuple[Target, Array]]:
        """Extra targets: each line's targets once more, with each trait, such as an element size.

        Another implementation may spell a threshold once for each size, or a rule once for each input.
        """
        for target, row in hits.items():
            if target.place and target.kind != EXTRA and not (target.kind == MUTANT and target in self.common):
                for name, trait in traits.items():
                    if (both := row & trait).any():
                        yield Target(EXTRA, describe_target(target), f"with {name}", target.place), both

    def spellings(self, case: Case, tries: int) -> list[Case]:
        ways = spellings(self.pack, self.space, case, self.rng, tries)
        return [way for way in ways if self.rank0 or () not in way.shapes]

    def _spelled(self) -> dict[Target, Case]:
        """A case for each target that lies in how the shapes are written."""
        found: dict[Target, Case] = {}
        low = [ground for ground in self.grounds if ground.region.rank <= _SPELLED_RANK]
        for ground in sorted(low or self.grounds, key=lambda ground: ground.region.empty):
            order = np.argsort(ground.sampler.volume(ground.points), kind="stable")
            for k in (*order[:3], *order[:: len(order) // 16 + 1]):
                for case in self.spellings(ground.sampler.case(ground.points[:, k]), 12):
                    found |= {t: case for t in spelled(self.pack, case) if t.kind != EXTRA and t not in found}
        return found


def describe_target(target: Target) -> str:
    return f"kills the mutant where {target}" if target.kind == MUTANT else str(target)


def _assumed_away(region: Region) -> bool:
    numel = region.frame.out.numel
    value = T.Rewriter({numel: 0} if region.empty and isinstance(numel, T.Term) else {})
    return any(value(claim.broken) is True for claim in region.host.assumptions)
