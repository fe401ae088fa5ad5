"""Cases of one region as columns of numbers: drawn at random, moved onto boundaries, and varied."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..case import Case
from ..errors import BrcError
from ..evaluate.frame import frame_of
from ..evaluate.region import Region
from ..symbolic import terms as T
from ..symbolic.arrays import Array, Program
from ..symbolic.terms import Bool, Term

Rng = np.random.Generator
_USUAL_BITS = 26  # half of the samples stay below this, however large the space: most boundaries do
_CUTS = 7


class Sampler:
    """Points are an int64 array (unknowns, cases). Those that it returns are in the region and meet the assumptions."""

    def __init__(self, region: Region, edges: Sequence[Term], rank0: bool = True) -> None:
        self.region, self.limit = region, region.space.max_elements
        self.assumed: list[Bool] = [T.not_(claim.broken) for claim in region.host.assumptions]
        self.assumed += [] if rank0 else [T.le(1, rank) for rank in region.ranks]
        others = [*region.params.values(), *(t for x in region.frame.inputs for t in (*x.dims, x.dtype, x.rank))]
        self.unknowns = [t for t in T.walk([*region.extents, *others, *region.facts, region.variant]) if t.op == "var"]
        self._row = {term: k for k, term in enumerate(self.unknowns)}
        self._low = np.array([t.lo for t in self.unknowns], np.int64)[:, None]
        self._high = np.array([t.hi for t in self.unknowns], np.int64)[:, None]
        self._extents = self._rows(region.extents)
        self._params = self._rows([t for t in region.params.values() if not T.is_bool(t)])
        self._flags = np.array([self._rows(flags) for flags in region.repeats], np.intp)
        self._edges = list(edges)

    def _rows(self, terms: Sequence[T.Int]) -> list[int]:
        return [self._row[t] for t in terms if isinstance(t, Term) and t in self._row]

    @cached_property
    def _facts(self) -> Program:
        return Program([T.and_(*self.region.facts, *self.assumed)])

    @cached_property
    def _edge_values(self) -> Program:
        return Program(self._edges)

    def given(self, points: Array) -> dict[Term, Array]:
        return dict(zip(self.unknowns, points))

    def case(self, point: Array) -> Case:
        return self.region.case(dict(zip(self.unknowns, point.tolist())))

    def point(self, case: Case) -> Array | None:
        """The case as one column, if it is one of this region's."""
        try:
            values = self.region.assignment(case)
            point = np.array([[int(values.get(term, term.lo))] for term in self.unknowns], np.int64).reshape(-1, 1)
        except (BrcError, OverflowError):
            return None
        if not self.valid(point).shape[1]:
            return None
        ours, pack = self.case(point[:, 0]), self.region.pack
        dims = [[x.dims for x in frame_of(pack, c).inputs] for c in (ours, case)]
        return point if (ours.dtypes, ours.params, dims[0]) == (case.dtypes, case.params, dims[1]) else None

    def volume(self, points: Array) -> Array:
        return np.maximum(points[self._extents], 1).prod(axis=0, dtype=np.float64)

    def valid(self, points: Array) -> Array:
        # The terms' ranges count on the bounds and the volume, so those are checked first, and without terms.
        inside = ((self._low <= points) & (points <= self._high)).all(axis=0) & (self.volume(points) <= self.limit)
        points = points[:, inside]
        points = points[:, np.maximum(points[self._extents], 1).prod(axis=0) <= self.limit]
        return points[:, np.broadcast_to(self._facts.run(self.given(points))[0], points.shape[1])]

    def sample(self, rng: Rng, count: int) -> Array:
        points = self._uniform(rng, count)
        for row in self._params:
            low, high = int(self._low[row, 0]), int(self._high[row, 0])
            spread = np.minimum(2 ** rng.uniform(0, math.log2(high - low + 1), count), 2.0**62).astype(np.int64)
            points[row] = np.choose(rng.integers(0, 6, count), [low, high, *[low - 1 + spread] * 2, *[points[row]] * 2])
        if self._extents:
            points[self._extents] = self._shapes(rng, count)
        if self._flags.size:
            self._patterns(rng, points)
        if self.region.pack.reads_input_ranks:
            ranks = self._rows(self.region.ranks)
            points[ranks] = np.where(rng.random((len(ranks), count)) < 0.7, self.region.rank, points[ranks])
        return self._mended(points)

    def _uniform(self, rng: Rng, count: int) -> Array:
        return rng.integers(self._low, self._high, (len(self.unknowns), count), endpoint=True)

    def _shapes(self, rng: Rng, count: int) -> Array:
        """A log-uniform number of elements, shared unevenly among the axes; many extents are tiny or round."""
        shape, most = (len(self._extents), count), math.log2(self.limit)
        least = self._low[self._extents]
        shares = rng.random(shape) ** 3 * (rng.random(shape) < rng.uniform(0.2, 1.2, count)) + 1e-9 * rng.random(shape)
        top = np.where(rng.random(count) < 0.5, min(most, _USUAL_BITS), most) - np.log2(np.maximum(least, 1)).sum()
        bits = shares / shares.sum(axis=0) * np.maximum(top, 0) * rng.random(count) ** 0.7
        style = rng.random(shape)
        extents = (2 ** np.where(style < 0.25, np.floor(bits), bits)).astype(np.int64) * np.maximum(least, 1)
        extents = np.where((style > 0.85) & (extents > 32), extents // 32 * 32, extents)
        extents += rng.integers(0, 3, shape) * (rng.random(shape) < rng.random(count) * 0.6)
        if self.region.empty:
            extents[rng.integers(0, shape[0], count), np.arange(count)] = 0
            extents *= rng.random(shape) > 0.1
        return extents

    def _patterns(self, rng: Rng, points: Array) -> None:
        """Each input repeats on no axis, few, many or all; but some input has each axis."""
        (inputs, rank), count = self._flags.shape, points.shape[1]
        chance = rng.choice([0, 0, 1 / (rank + 1), 1 / (rank + 1), 0.5, 0.5, 1], (inputs, count))
        previous = None
        for axis in self._flags.T:
            flags = rng.random((inputs, count)) < chance
            for _ in range(6):
                flags[rng.integers(0, inputs, count), np.arange(count)] &= ~flags.all(axis=0)
                if previous is None or not self.region.pack.prepare.merge:
                    break
                again = (flags == previous).all(axis=0)
                flags ^= again & (rng.random((inputs, count)) < np.where(chance % 1 > 0, 0.6, 0.1))
            points[axis] = previous = flags

    def _mended(self, points: Array) -> Array:
        if self._flags.size and self._extents:
            points[self._flags] *= points[self._extents] != 1
        return self.valid(points)

    def vary(self, rng: Rng, points: Array) -> Array:
        """Neighbours: some unknowns drawn afresh, an extent nudged or scaled, a factor moved, inputs exchanged."""
        points, count = points.copy(), points.shape[1]
        cases, move = np.arange(count), rng.integers(0, 7, count)
        redrawn = (rng.random(points.shape) < 1.5 / max(1, len(points))) & (move < 3)
        redrawn[self._extents] = False
        points = np.where(redrawn, self._uniform(rng, count), points)
        if self._extents:
            one, other = rng.choice(self._extents, (2, count))
            old, factor = points[one, cases], rng.choice([2, 2, 3, 4, 5, 7, 8, 16, 31], count)
            nudged = old + rng.choice([-2, -1, 1, 2], count)
            scaled = np.minimum(old * 2 ** rng.uniform(-4, 3, count), self.limit).astype(np.int64)
            points[one, cases] = np.choose(
                move, [old, old, rng.integers(1, 5, count), nudged, scaled, old // factor, old // factor]
            )
            points[other, cases] *= np.where(move == 6, factor, 1)
        if self._flags.size:
            points[self._flags] = np.where(
                rng.random(count) < 0.15, points[np.roll(self._flags, 1, 0)], points[self._flags]
            )
        return self._mended(points)

    def snap(self, rng: Rng, points: Array) -> Array:
        """Move one number of each point until some comparison or quotient changes; give the points around there."""
        movable, count = [*self._extents, *self._params], points.shape[1]
        if not movable or not self._edges or not count:
            return points[:, :0]
        cases, row = np.arange(count), rng.choice(movable, count)
        near, low, high = points[row, cases], self._low[row, 0], self._high[row, 0]
        rest = np.maximum(points[self._extents], 1).prod(axis=0) // np.maximum(near, 1)
        high = np.where(np.isin(row, self._extents), self.limit // np.maximum(rest, 1), high)
        reach = np.minimum((high.astype(float) - low + 1) ** rng.random(count) ** 0.5, 2.0**62).astype(np.int64)
        far = np.clip(np.where(rng.random(count) < 0.25, low, low + reach), low, high)

        def moved(values: Array, among: Array = cases) -> Array:
            result = points[:, among]
            result[row[among], np.arange(among.size)] = values
            return result

        def edges(values: Array, among: Array) -> list[Array]:
            return self._edge_values.run(self.given(moved(values, among)))

        ends = edges(np.concatenate([near, far]), np.tile(cases, 2))
        start = [values[:count] for values in ends]
        changes = np.array([values[:count] != values[count:] for values in ends])
        # Edges that are seldom crossed go first.
        chosen = (changes * rng.random(changes.shape) / np.sqrt(1 + changes.sum(axis=1, keepdims=True))).argmax(axis=0)
        # Each pass costs much the same for few points as for many, so it cuts every gap in several places.
        while (wide := np.flatnonzero((abs(far - near) > 1) & changes.any(axis=0))).size:
            gap, parts = far[wide] - near[wide], np.arange(_CUTS + 2)[:, None]
            marks = near[wide] + gap // (_CUTS + 1) * parts + gap % (_CUTS + 1) * parts // (_CUTS + 1)
            now = edges(marks[1:-1].ravel(), np.tile(wide, _CUTS))
            crossed = np.ones((_CUTS + 1, wide.size), bool)  # the last row is the far end
            for k in np.unique(chosen[wide]):
                members = np.flatnonzero(chosen[wide] == k)
                crossed[:-1, members] = now[k].reshape(_CUTS, -1)[:, members] != start[k][wide[members]]
            first, columns = crossed.argmax(axis=0), np.arange(wide.size)
            near[wide], far[wide] = marks[first, columns], marks[first + 1, columns]
        around = [moved(values)[:, changes.any(axis=0)] for values in (near, far, 2 * far - near, 2 * near - far)]
        return self._mended(np.concatenate(around, axis=1))


def distinct(points: Array) -> Array:
    """Each point once, in the order of first appearance."""
    first: dict[bytes, int] = {}
    for k, point in enumerate(np.ascontiguousarray(points.T)):
        first.setdefault(point.tobytes(), k)
    return points[:, list(first.values())]
