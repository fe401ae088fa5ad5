"""Random cases of a region. They find counterexamples and witnesses cheaply, and never prove anything."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from ..batch.arrays import Values
from ..case import Case
from ..errors import BrcError
from ..evaluate.region import Region
from ..language.pack import Pack
from ..space import Space, param_ranges
from ..symbolic import terms as T
from .encode import CORE, STEP

SAMPLED_STEPS = 1_500_000  # of evaluation, for one round of samples
_TRIED = 400


def usual_values(pack: Pack, space: Space) -> dict[str, int]:
    """The default of each parameter that varies in the space, where the space allows it."""
    values = {}
    for name, (low, high) in param_ranges(pack, space).items():
        if (default := pack.default(name)) is not None and low <= default <= high and low < high:
            values[name] = bool(default) if pack.is_switch(name) else default
    return values


def usual_space(pack: Pack, space: Space) -> Space:
    return replace(space, params={**space.params, **usual_values(pack, space)})


def samples(region: Region, count: int, most: int) -> Iterator[Case]:
    """Up to `count` cases of at most `most` elements; the same ones on every run."""
    drawn = ((values, T.Rewriter(values)) for values in _drawn(region, count * 20, most))
    return islice((region.case(values) for values, at in drawn if all(at(f) is True for f in region.facts)), count)


class Trial:
    """Many cases of a region at once, each at some core and step. They show cheaply that a goal is hopeless."""

    def __init__(self, region: Region) -> None:
        rng, most = Random(0), region.space.max_elements
        rows = [*_drawn(region, _TRIED // 2, most), *_drawn(region, _TRIED // 2, 1 << 20)]
        given = {term: np.array([row[term] for row in rows]) for term in rows[0]}
        given |= {term: np.array([rng.choice([0, 0, 1, 2, 3]) for _ in rows]) for term in (CORE, STEP)}
        # A product of extents has a range only where the facts hold, so the other rows must go first.
        valid = np.broadcast_to(Values(given).of(T.and_(*region.facts)), len(rows))
        self._values = Values({term: values[valid] for term, values in given.items()}) if valid.any() else None

    def meets(self, conditions: Sequence[T.Bool]) -> bool:
        try:
            return self._values is not None and bool(self._values.of(T.and_(*conditions)).any())
        except (BrcError, KeyError):  # a search that is too long, or a claim about each pass of one
            return False


def _drawn(region: Region, count: int, most: int) -> Iterator[dict[T.Term, int]]:
    """Values for the region's unknowns. Most of them meet its facts."""
    rng = Random(repr(region))
    roots = [*region.params.values(), *(t for x in region.frame.inputs for t in (*x.dims, x.dtype, x.rank))]
    unknowns = [t for t in T.walk([*roots, *region.extents]) if t.op == "var"]
    for _ in range(count):
        values = {t: rng.random() < 0.5 if t.is_bool else _draw(rng, t.lo, t.hi) for t in unknowns}
        yield values | _shapes(region, rng, min(most, region.space.max_elements))


def _draw(rng: Random, low: int, high: int) -> int:
    if high - low < 32 or rng.random() < 0.3:
        return rng.randint(low, high)
    return min(high, low + int((high - low + 2) ** rng.random()) - 1)


def _shapes(region: Region, rng: Random, most: int) -> dict[T.Term, int]:
    values: dict[T.Term, int] = {}
    room = max(1, int(most ** rng.uniform(0.15, 1)))
    zero = rng.randrange(region.rank) if region.empty else None
    scalars = [rng.random() < 0.1 for _ in region.repeats]
    whole = [rng.random() < 0.3 for _ in region.repeats]
    axes = rng.sample(range(region.rank), region.rank)
    for axis in axes:
        least = T.bounds(region.extents[axis])[0]
        size = room if axis == axes[-1] else rng.choice([1, 2, 3, 16, 64, _draw(rng, 1, room)])
        size = 0 if axis == zero else max(least, 1, min(size, room))
        room = max(1, room // max(1, size))
        flags = [flags[axis] for flags in region.repeats]
        pairs = [(region.extents[axis], size)]
        for _ in range(8):
            drawn = [
                size != 1 and (scalar or (not full and rng.random() < 0.4)) for scalar, full in zip(scalars, whole)
            ]
            if not all(drawn):
                break
        pairs += zip(flags, drawn)
        values |= {term: value for term, value in pairs if isinstance(term, T.Term)}
    if region.pack.prepare.merge:
        _alternate(region, rng, values)
    return values


def _alternate(region: Region, rng: Random, values: dict[T.Term, int]) -> None:
    """After merging, neighbouring axes differ in which inputs repeat."""
    columns = [[flag for flag in column if isinstance(flag, T.Term)] for column in zip(*region.repeats)]
    for previous, column in zip(columns, columns[1:]):
        while column and [values[flag] for flag in column] in (
            [values[flag] for flag in previous],
            [True] * len(column),
        ):
            values |= {flag: rng.random() < 0.4 for flag in column}
