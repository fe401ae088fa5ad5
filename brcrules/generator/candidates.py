"""The cases that sampling has kept, numbered across the regions, and what each of them reaches."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..case import Case
from ..symbolic.arrays import Array
from .cover import Cover
from .goals import EXTRA, WEIGHTS, Target
from .points import distinct
from .survey import Exploration

_CHILDREN = 30  # of each chosen case, in each round
_MOST_CHILDREN = 1000  # in one region


class Candidates:
    def __init__(self, search: Exploration, known: Collection[Target], extras: bool) -> None:
        self.search, self.known, self.extras = search, known, extras
        self.numbers: dict[Target, int] = {}
        self.homes = np.zeros(0, np.intp)
        self.points: list[Array] = []
        self.hits, self.costs = np.zeros((0, 0), bool), np.zeros(0, np.int64)
        self._extend([ground.points for ground in search.grounds])

    def _extend(self, points: Sequence[Array]) -> None:
        blocks = []
        for home, (ground, new) in enumerate(zip(self.search.grounds, points)):
            if not (size := new.shape[1]):
                continue
            hits = ground.hits(new)
            if self.extras:
                hits.update(zip(*self.search.pairs(hits, ground.judge.traits(ground.sampler.given(new), size))))
            wanted = {t: row for t, row in hits.items() if t not in self.known and (self.extras or t.kind != EXTRA)}
            rows = [self.numbers.setdefault(target, len(self.numbers)) for target in wanted]
            blocks.append((rows, len(self.points), np.array(list(wanted.values())).reshape(-1, size)))
            self.points += list(new.T)
            self.homes = np.append(self.homes, [home] * size)
            self.costs = np.append(self.costs, np.frexp(ground.sampler.volume(new))[1] // 2)
        old, self.hits = self.hits, np.zeros((len(self.numbers), len(self.points)), bool)
        self.hits[: old.shape[0], : old.shape[1]] = old
        for rows, start, block in blocks:
            self.hits[rows, start : start + block.shape[1]] = block

    def cover(self, among: Sequence[int] | slice = slice(None)) -> Cover:
        weights = np.array([WEIGHTS[target.kind] for target in self.numbers], np.int64)
        return Cover(self.hits[:, among], weights, self.costs[among])

    def case(self, number: int) -> Case:
        return self.search.grounds[int(self.homes[number])].sampler.case(self.points[number])

    def try_on_mutants(self, dead: Collection[Target]) -> None:
        """Run the cases that reach the most targets on the other mutants. Each is credited with what it kills."""
        richest = self.cover().fill(len(self.points))
        for number, killed in zip(richest, self.search.try_singly(map(self.case, richest), dead)):
            self.search.grounds[self.homes[number]].kills[self.points[number].tobytes()] = killed
            self.search.reached.update(killed)

    def breed(self, chosen: list[int], most: int) -> list[int]:
        """Try the neighbours of the chosen cases in their places."""
        children, first = [], len(self.points)
        for home, ground in enumerate(self.search.grounds):
            parents = [self.points[k] for k in chosen if self.homes[k] == home]
            size = min(_CHILDREN * len(parents), _MOST_CHILDREN)
            stacked = np.array(parents, np.int64).reshape(len(parents), len(ground.points)).T
            children.append(distinct(ground.offspring(self.search.rng, stacked, size)))
        self._extend(children)
        chosen = self.cover().improve(most, chosen)
        # Children that were not chosen would only slow the next round.
        kept = np.union1d(np.arange(first), chosen).astype(np.intp)
        self.points, self.homes, self.costs = [self.points[k] for k in kept], self.homes[kept], self.costs[kept]
        self.hits = self.hits.take(kept, axis=1)
        return [int(k) for k in np.searchsorted(kept, chosen)]

    def in_order(self, chosen: list[int]) -> Iterator[tuple[Case, list[Target]]]:
        """The most useful first, each with its targets from the rarest on."""
        targets, rarity = list(self.numbers), np.count_nonzero(self.hits, axis=1)
        for k in (chosen[k] for k in self.cover(chosen).fill(len(chosen))):
            rows = np.flatnonzero(self.hits[:, k])
            yield self.case(k), [targets[row] for row in rows[np.argsort(rarity[rows], kind="stable")]]
