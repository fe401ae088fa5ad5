"""Looks for a case for every target and mutant of a space, by sampling."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

import numpy as np

from ..case import Case
from ..errors import BrcError
from ..evaluate.frame import frame_of
from ..evaluate.host import Evaluation
from ..evaluate.region import Region, regions
from ..language.pack import Pack
from ..space import Space, describe
from ..symbolic import terms as T
from ..symbolic.arrays import Array
from ..symbolic.rewriting import Rewriter
from .difference import infections
from .goals import EXTRA, KERNEL_MUTANT, MUTANTS, Target, describe_target
from .judge import CaseSet, Judge, kill_test, witness
from .mutation import Mutant, mutants_of
from .original import Original, has_long_search
from .points import Rng, Sampler, distinct
from .spelling import spelled, spellings
from .tables import Tables
from .targets import SpaceFacts

Progress = Callable[[str], None]

_SAMPLES, _SNAPPED = 1200, 500  # in each region
_BENCHED = 700  # of those, how many a mutant is tried on
_BENCHED_IF_SLOW = 40
_HOMES = 2  # a mutant that is killed in so many regions is not tried in further ones
_TRIES = 3  # nor is a kernel's mutant whose slip has had no effect on the transfers in so many
_KEPT = 2  # of the smallest and of the richest cases that reach each target
_LEAST_KEPT = 8
_MANY_REGIONS = 12  # with more, each gets fewer samples and keeps fewer
_MANY_TARGETS = 800
_SPELLED_RANK = 4
# Single cases are tried for as long as the last few have killed this many mutants between them.
_LAST_FEW, _WORTH_GOING_ON = 4, 8


class Ground:
    """One region, with the cases that are kept there as candidates."""

    def __init__(self, region: Region, original: Original, scope: SpaceFacts, crowded: bool, rank0: bool) -> None:
        self.region, self.judge = region, Judge(original, scope)
        self.sampler = Sampler(region, list(self.judge.sightings.edges), rank0)
        self.points = self.samples = np.zeros((len(self.sampler.unknowns), 0), np.int64)
        self.kills: dict[bytes, list[Target]] = {}  # the mutants that a point has killed as a single case
        self.share = 8 if region.empty else 2 if crowded else 1  # little happens to an empty output

    def sow(self, rng: Rng) -> Array:
        points = self.sampler.sample(rng, _SAMPLES // self.share)
        snapped = self.sampler.snap(rng, points[:, : _SNAPPED // self.share])
        self.samples = distinct(np.concatenate([snapped, points], axis=1))
        return self.samples

    @cached_property
    def bench(self) -> CaseSet:
        """The kept cases and some of the samples. Ask for it once the targets have been sought."""
        step = self.samples.shape[1] // _BENCHED + 1
        points = np.concatenate([self.points, self.samples[:, ::step]], axis=1)
        self.benched = distinct(points)
        bench = self._bench_of(self.benched)
        if self.judge.sightings.is_slow:
            bench.few = self._bench_of(self.benched[:, :: self.benched.shape[1] // _BENCHED_IF_SLOW + 1])
        return bench

    def _bench_of(self, points: Array) -> CaseSet:
        return self.judge.bench(self.sampler.given(points), points.shape[1])

    def finds_kill(self, mutant: Mutant) -> bool:
        """Whether a case of the bench kills it. If so, `hits` knows of it from now on."""
        test = kill_test(self.judge.original, mutant, whole=self.has_errors)
        if not self.judge.sightings.is_slow or not has_long_search([test]):
            self.judge.tests[mutant.target] = test
            return self.bench.anywhere(test)
        # Such a test is too slow for every candidate, so only a few of those that the slip touches are credited.
        touched = T.or_(*(T.and_(*pair) for pair in infections(self.judge.original, mutant)))
        points = self.benched if has_long_search([touched]) else self.benched[:, self.bench.rows(touched)]
        points = points[:, :: points.shape[1] // _BENCHED_IF_SLOW + 1]
        killers = points[:, self._bench_of(points).rows(test)] if points.shape[1] else points
        for point in np.ascontiguousarray(killers.T):
            self.kills.setdefault(point.tobytes(), []).append(mutant.target)
        return bool(killers.shape[1])

    @property
    def has_errors(self) -> bool:
        return self.bench.anywhere(self.judge.original.error)

    def hits(self, points: Array) -> dict[Target, Array]:
        hits = self.judge.hits(self.sampler.given(points), points.shape[1])
        for k, point in enumerate(np.ascontiguousarray(points.T) if self.kills else ()):
            for target in self.kills.get(point.tobytes(), ()):
                hits.setdefault(target, np.zeros(points.shape[1], bool))[k] = True
        return hits

    def offspring(self, rng: Rng, parents: Array, count: int) -> Array:
        """Cases near the parents, many of them on a boundary."""
        if not parents.shape[1]:
            return parents
        drawn = parents[:, rng.integers(0, parents.shape[1], count)]
        varied = self.sampler.vary(rng, drawn)
        snapped = self.sampler.snap(rng, np.concatenate([drawn[:, : count // 4], varied[:, : count // 2]], axis=1))
        return np.concatenate([varied, snapped], axis=1)


class Exploration:
    """`reached` has the targets for which a case was found. `settle` fills `impossible`, with proofs."""

    def __init__(
        self,
        pack: Pack,
        space: Space,
        seed: int,
        rank0: bool = True,
        progress: Progress | None = None,
        kernels: bool = True,
    ) -> None:
        if not isinstance(seed, int) or seed < 0:
            raise BrcError(f"the seed must be a whole number from 0 up, not {seed}")
        self.pack, self.space, self.rng = pack, space, np.random.default_rng(seed)
        self.rank0, self.tell = rank0, progress or (lambda _: None)
        every = [region for region in regions(pack, space) if not assumed_away(region)]
        if not every:
            raise BrcError("no case of this space meets the pack's assumptions")
        tables = Tables()
        originals = [Original.of(region, tables) for region in every]
        self.scope = SpaceFacts.of(every, describe(pack, space)["dtypes"])
        self.crowded = sum(not region.empty for region in every) > _MANY_REGIONS
        self.grounds = [Ground(*pair, self.scope, self.crowded, rank0) for pair in zip(every, originals)]
        self.mutants = {mutant.target: mutant for mutant in mutants_of(pack, kernels)}
        self.targets = list(dict.fromkeys(t for g in self.grounds for t in g.judge.tests if t.kind != EXTRA))
        # With so many, no suite has room left for extras, and their table would be most of the memory.
        self.has_room = len(self.targets) <= _MANY_TARGETS
        self.tell(f"sampling for {len(self.targets)} targets and {len(self.mutants)} mutants")
        self.targets += self.mutants
        self.reached: set[Target] = set()
        self.impossible: set[Target] = set()
        self.spelled: dict[Target, Case] = {}

    def seek_targets(self) -> None:
        for ground in self.grounds:
            self.add(ground, ground.sow(self.rng))
            self.add(ground, ground.offspring(self.rng, ground.points, _SNAPPED // ground.share))
        self.spelled = self._spelled()
        self.reached.update(self.spelled)
        self.targets += self.spelled

    def try_singly(self, cases: Iterable[Case], known: Collection[Target]) -> Iterator[list[Target]]:
        """For each case, the mutants that it is the first to kill. It stops when the cases no longer pay.

        Most mutants fall to the first few, and a single case is much quicker than the terms of a region.
        """
        alive = [mutant for target, mutant in self.mutants.items() if target not in known]
        counts: list[int] = []
        for case in cases:
            if not alive or (len(counts) >= _LAST_FEW and sum(counts[-_LAST_FEW:]) < _WORTH_GOING_ON):
                return
            killed = self._killed_by(case, alive)
            alive = [mutant for mutant in alive if mutant.target not in killed]
            counts.append(len(killed))
            yield list(killed)

    def _killed_by(self, case: Case, mutants: list[Mutant]) -> dict[Target, None]:
        try:
            bench = witness(Original(self.pack, frame_of(self.pack, case), symbolic=False))
        except BrcError:  # a case that takes the pack past a limit kills nothing
            return {}
        return {mutant.target: None for mutant in mutants if bench.kills(mutant, whole=bench.original.error is True)}

    def seek_mutants(self, known: Collection[Target], thorough: bool) -> None:
        """Find out which samples kill the mutants that are left, in the cheapest regions first."""
        left = [mutant for target, mutant in self.mutants.items() if target not in self.reached and target not in known]
        homes: Counter[Target] = Counter()
        in_vain: Counter[Target] = Counter()
        for ground in sorted(self.grounds, key=lambda g: (g.region.empty, abs(g.region.count - 2), g.region.rank)):
            found = []
            for mutant in left:
                given_up = mutant.target.kind == KERNEL_MUTANT and in_vain[mutant.target] >= _TRIES and not thorough
                if homes[mutant.target] < _HOMES and not given_up and ground.bench.infects(mutant):
                    if ground.finds_kill(mutant):
                        found.append(mutant.target)
                    else:
                        in_vain[mutant.target] += 1
            if found:
                homes.update(found)
                self.add(ground, ground.benched)

    def add(self, ground: Ground, points: Array) -> None:
        """Keep, for each target, the smallest cases that reach it and those that reach the most besides."""
        points = distinct(np.concatenate([ground.points, points], axis=1))
        kept = np.arange(points.shape[1]) < _LEAST_KEPT
        if hits := {target: row for target, row in ground.hits(points).items() if row.any()}:
            self.reached.update(hits)
            traits = {} if self.crowded else ground.judge.traits(ground.sampler.given(points), points.shape[1])
            rows = np.concatenate([np.array(list(hits.values())), self.pairs(hits, traits)[1]])
            kept |= _best_of_each(
                rows, ground.sampler.volume(points), _KEPT if self.has_room and not self.crowded else 1
            )
        ground.points = points[:, kept]

    def add_news(self, ground: Ground, points: Array) -> None:
        """As `add`, but only for the targets that had no case. That stays quick when it is called for each of them."""
        every = ground.judge.hits(ground.sampler.given(points), points.shape[1], besides=self.reached)
        if hits := {target: row for target, row in every.items() if target not in self.reached and row.any()}:
            self.reached.update(hits)
            kept = _best_of_each(np.array(list(hits.values())), ground.sampler.volume(points), _KEPT)
            ground.points = np.concatenate([ground.points, points[:, kept]], axis=1)

    def pairs(self, hits: dict[Target, Array], traits: dict[str, Array]) -> tuple[list[Target], Array]:
        """Extra targets, with their rows: each line's targets once more, with each trait, such as an element size.

        Another implementation may spell a threshold once for each size, or a rule once for each input.
        """
        size = len(next(iter(hits.values()), ()))
        # Of a mutant that fell to a single case, only that one case is known.
        lines = [
            t for t, row in hits.items() if t.place and t.kind != EXTRA and (t.kind not in MUTANTS or row.sum() > 1)
        ]
        if not lines or not traits or not self.has_room:
            return [], np.zeros((0, size), bool)
        both = np.array([hits[target] for target in lines])[:, None] & np.array(list(traits.values()))
        line_numbers, trait_numbers = np.nonzero(both.any(axis=2))
        subjects, names = [describe_target(target) for target in lines], [f"with {name}" for name in traits]
        numbers = zip(line_numbers.tolist(), trait_numbers.tolist())
        return [Target(EXTRA, subjects[k], names[j], lines[k].place) for k, j in numbers], both[
            line_numbers, trait_numbers
        ]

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


def _best_of_each(rows: Array, volumes: Array, count: int) -> Array:
    """Which cases are among the `count` smallest or richest of some row. A rare target adds more to a case's riches."""
    worth = (1 << 16) // np.count_nonzero(rows, axis=1)
    richness = np.einsum("i,ij->j", worth.astype(np.int32), rows.view(np.int8), dtype=np.int32)
    kept = np.zeros(rows.shape[1], bool)
    for merit in (-volumes, richness):
        order = np.argsort(-merit, kind="stable")
        ranked = rows.take(order, axis=1)
        for _ in range(count):
            best = ranked.argmax(axis=1)
            kept[order[best]] = True
            ranked[np.arange(len(ranked)), best] = False
    return kept


def assumed_away(region: Region) -> bool:
    """Whether an assumption plainly fails throughout, as one against empty outputs does."""
    pack, numel = region.pack, region.frame.out.numel
    assumptions = [pack.host_order.index(node.key) for node in pack.of_kind("assume") if node.key in pack.host_order]
    host = Evaluation(pack, region.frame, symbolic=True)
    host.run(pack.host_order[: max(assumptions, default=-1) + 1])
    value = Rewriter({numel: 0} if region.empty and isinstance(numel, T.Term) else {})
    return any(value(claim.broken) is True for claim in host.assumptions)
