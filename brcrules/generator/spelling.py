"""Other shapes that come to the same frame: leading ones left off, ones put in, and axes cut in several.

They have the same plan, and test the code that pads, drops and merges axes before the rules begin.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from ..case import Case, broadcast_shape
from ..errors import BrcError
from ..evaluate.frame import aligned_shapes, frame_of
from ..language.pack import Pack
from ..space import Space, ranks_of
from .goals import BOUNDARY, EXTRA, Target
from .points import Rng


def spellings(pack: Pack, space: Space, case: Case, rng: Rng, tries: int) -> list[Case]:
    """The case itself comes first."""
    found = {case.shapes: case}
    if pack.reads_input_ranks:
        return [case]
    ranks, frame = ranks_of(space), [x.dims for x in frame_of(pack, case).inputs]
    for _ in range(tries):
        columns = list(zip(*aligned_shapes(pack, case)))
        for _ in range(rng.integers(0, max(0, ranks[-1] - len(columns)) + 1)):
            _lengthen(pack, columns, rng)
        other = replace(case, shapes=tuple(_shortened(pack, shape, rng) for shape in zip(*columns)))
        with suppress(BrcError):
            new = other.shapes not in found and max(1, *map(len, other.shapes)) in ranks
            if new and [x.dims for x in frame_of(pack, other).inputs] == frame:
                found[other.shapes] = other
    return list(found.values())


def _lengthen(pack: Pack, columns: list[tuple[int, ...]], rng: Rng) -> None:
    k = int(rng.integers(0, len(columns)))
    extent = max(columns[k]) if min(columns[k]) else 0
    factors = [f for f in range(2, min(extent, 64)) if extent % f == 0]
    if pack.prepare.merge and factors and rng.random() < 0.7:
        factor = int(rng.choice(factors))
        parts = (factor, extent // factor)[:: rng.choice([1, -1])]
        columns[k : k + 1] = [tuple(part if own == extent else 1 for own in columns[k]) for part in parts]
    elif pack.prepare.drop_ones:
        columns.insert(rng.integers(0, len(columns) + 1), (1,) * len(columns[0]))


def _shortened(pack: Pack, shape: tuple[int, ...], rng: Rng) -> tuple[int, ...]:
    side = 1 if pack.prepare.align == "right" else -1
    spare = next((k for k, extent in enumerate(shape[::side]) if extent != 1), len(shape))
    return shape[::side][rng.choice([0, spare, spare, int(rng.integers(0, spare + 1))]) :][::side]


def spelled(pack: Pack, case: Case) -> Iterator[Target]:
    """The targets that a case reaches by the way in which its shapes are written."""
    try:
        shapes = aligned_shapes(pack, case)
        out = broadcast_shape(shapes)
    except BrcError:
        return
    rank = max(map(len, case.shapes))
    if not rank:
        yield Target(BOUNDARY, "every input", "has rank 0")
    for i, shape in enumerate(case.shapes):
        if len(shape) > 1 and sum(other.count(0) for other in case.shapes) == shape.count(0) == 1:
            k = shape.index(0)
            yield Target(BOUNDARY, "an input", f"alone is empty, on {_where(k, k, len(shape))}")
            yield Target(BOUNDARY, f"input {i}", "alone is empty")
        if len(shape) < rank and 0 not in out:
            yield Target(BOUNDARY, f"input {i}", "has a lower rank than the output" if shape else "alone has rank 0")
            yield Target(EXTRA, f"input {i}", f"lacks {rank - len(shape)} axes")
            yield Target(EXTRA, f"input {i}", f"has rank {len(shape)}, below the output's")
    if not (pack.prepare.drop_ones or pack.prepare.merge) or 0 in out:
        return
    kept = [k for k, extent in enumerate(out) if extent != 1 or not pack.prepare.drop_ones]
    for k in (k for k in range(len(out)) if k not in kept and len(out) > 1):
        yield Target(BOUNDARY, "the pre-pass", f"drops {_where(k, k, len(out))}" if kept else "drops every axis")
        yield Target(EXTRA, "the pre-pass", f"drops axis {k}" + ", and the next" * (k + 1 not in (*kept, len(out))))
    runs = [list(run) for _, run in groupby(kept, lambda k: [s[k] == 1 for s in shapes] if pack.prepare.merge else k)]
    if len(out) > len(runs) > 0:
        yield Target(EXTRA, "the pre-pass", f"takes rank {len(out)} to {len(runs)}")
    for run in (run for run in runs if len(run) > 1):
        whom = ", ".join(str(i) for i, shape in enumerate(shapes) if shape[run[0]] == 1)
        which = f"axes on which input {whom} repeats" if whom else "axes on which no input repeats"
        place = _where(run[0], run[-1], len(out))
        yield Target(BOUNDARY, "the pre-pass", f"merges {which}")
        yield Target(BOUNDARY, "the pre-pass", f"merges {place} with a neighbour")
        yield Target(EXTRA, "the pre-pass", f"merges {min(len(run), 4)} {which}, among them {place}")
        yield Target(EXTRA, "the pre-pass", f"merges axes {run[0]} and {run[1]}")
        if len(run) > 2:
            yield Target(BOUNDARY, "the pre-pass", "merges three axes or more")
        if run[-1] - run[0] >= len(run):
            yield Target(BOUNDARY, "the pre-pass", "merges across an axis that it drops")
            yield Target(EXTRA, "the pre-pass", f"merges {which}, across one that it drops")


def _where(first: int, last: int, rank: int) -> str:
    return "the first axis" if first == 0 else "the last axis" if last == rank - 1 else "a middle axis"
