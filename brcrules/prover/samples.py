"""Random cases of a region. They find counterexamples and witnesses cheaply, and never prove anything."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from ..case import Case
from ..errors import BrcError
from ..evaluate.region import Region
from ..language import terms as T
from ..language.constants import constant
from ..language.pack import Pack
from ..space import Space, param_ranges


def usual_values(pack: Pack, space: Space) -> dict[str, int]:
    """The default of each parameter that varies in the space, where the space allows it."""
    values = {}
    for name, (low, high) in param_ranges(pack, space).items():
        try:
            default = constant(pack.params[name].expr, pack.nodes)
        except BrcError:
            continue
        if low <= default <= high and low < high:
            values[name] = bool(default) if pack.is_switch(name) else default
    return values


def usual_space(pack: Pack, space: Space) -> Space:
    return replace(space, params={**space.params, **usual_values(pack, space)})


def samples(region: Region, count: int, most: int) -> Iterator[Case]:
    """Up to `count` cases of at most `most` elements; the same ones on every run."""
    rng = Random(repr(region))
    roots = [*region.params.values(), *(t for x in region.frame.inputs for t in (*x.dims, x.dtype, x.rank))]
    unknowns = [t for t in T.walk([*roots, *region.extents]) if t.op == "var"]
    for _ in range(count * 20):
        values = {t: rng.random() < 0.5 if t.is_bool else _draw(rng, t.lo, t.hi) for t in unknowns}
        values |= _shapes(region, rng, min(most, region.space.max_elements))
        settle = T.Rewriter(values)
        if all(settle(fact) is True for fact in region.facts):
            yield region.case(values)
            if (count := count - 1) == 0:
                return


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
