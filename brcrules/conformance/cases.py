"""The cases to try on a live tiler: random ones of a space, and smaller ones near a case that fails."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import replace
from math import prod

from ..case import Case, Shape
from ..dtypes import DEFAULT_DTYPE
from ..evaluate.frame import aligned_shapes
from ..language.constants import constant
from ..language.pack import Pack
from ..space import Space, input_counts, param_ranges, ranks_of, set_params, variants_of

_USUAL_BITS = 26  # most outputs are of a size that real operators see


def random_cases(pack: Pack, space: Space, seed: int) -> Iterator[Case]:
    """Without end. Some lie outside the pack's assumptions."""
    rng = random.Random(seed)
    ranges, variants, ranks, counts = (
        param_ranges(pack, space),
        variants_of(space),
        ranks_of(space),
        input_counts(space),
    )
    while True:
        if variants:
            variant = rng.choice(variants)
            dtypes, params = variant.dtypes, {name: value or 0 for name, value in variant.params.items()}
        else:
            dtypes, params = tuple(rng.choices(space.dtypes, k=rng.choice(counts))), {}
            dtypes = dtypes[:1] * len(dtypes) if space.same_dtype or rng.random() < 0.5 else dtypes
        for name, (low, high) in ranges.items():
            if name in set_params(pack, space) or rng.random() < 0.6:
                near_low = low + int((high - low + 1) ** rng.random()) - 1
                params[name] = rng.choice([low, high, rng.randint(low, high), min(near_low, high)])
        out = _output(rng, rng.choice(ranks), space.max_elements)
        shapes = _inputs(rng, out, len(dtypes))
        if pack.prepare.align == "right" and rng.random() < 0.5:
            shapes = _trimmed(shapes, len(out))
        yield Case(shapes, dtypes, params)


def _output(rng: random.Random, rank: int, most: int) -> Shape:
    room = min(most, int(2 ** rng.uniform(0, _USUAL_BITS if rng.random() < 0.85 else most.bit_length())))
    extents = []
    for left in range(rank, 0, -1):
        extent = max(1, int(room ** min(1, rng.uniform(0, 2 / left) if left > 1 else 1)))
        if rng.random() < 0.4:  # tilers branch on alignment
            extent = (1 << extent.bit_length() - 1) + rng.choice([0, 0, 0, -1, 1])
        extents.append(extent := max(1, min(extent, room)))
        room //= extent
    extents[0] *= rng.random() > 0.02
    rng.shuffle(extents)
    return tuple(extents)


def _inputs(rng: random.Random, out: Shape, count: int) -> tuple[Shape, ...]:
    chances = rng.choices([0, 0.3, 0.6, 1], [2, 3, 2, 1], k=count)
    columns = []
    for extent in out:
        column = [1 if rng.random() < chance else extent for chance in chances]
        if extent not in column:
            column[chances.index(min(chances))] = extent
        columns.append(column)
    return tuple(zip(*columns))


def _trimmed(shapes: tuple[Shape, ...], rank: int) -> tuple[Shape, ...]:
    """Without leading ones, as far as the output keeps this rank."""
    bare = [shape[next((k for k, n in enumerate(shape) if n != 1), len(shape)) :] for shape in shapes]
    longest = max(range(len(bare)), key=lambda k: len(bare[k]))
    bare[longest] = (1,) * (rank - len(bare[longest])) + bare[longest]
    return tuple(bare)


def weight(case: Case) -> tuple[int, ...]:
    """Lower is simpler."""
    elements = sum(prod(max(n, 1) for n in shape) for shape in case.shapes)
    unusual = sum(dtype != DEFAULT_DTYPE for dtype in case.dtypes)
    ranks = [len(shape) for shape in case.shapes]
    return len(case.params), len(case.shapes), max(ranks), len(set(case.dtypes)), unusual, elements, sum(ranks)


def simpler_cases(pack: Pack, space: Space | None, case: Case) -> list[Case]:
    """Cases one step simpler, simplest first, inside the space. Without one, only the shapes change."""
    shapes = tuple(aligned_shapes(pack, case))
    rank, least_rank = len(shapes[0]), ranks_of(space)[0] if space else 1
    options = [_trimmed(shapes, rank)] if pack.prepare.align == "right" else []
    for k in range(rank):
        extent = max(shape[k] for shape in shapes)
        if rank > least_rank:
            options.append(tuple(shape[:k] + shape[k + 1 :] for shape in shapes))
            if k and all((s[k - 1] == 1) == (s[k] == 1) for s in shapes):  # many faults depend on the element count
                options.append(tuple((*s[: k - 1], s[k - 1] * s[k], *s[k + 1 :]) for s in shapes))
        for less in {1, 2, 3, *(extent - (extent >> shift) for shift in range(1, extent.bit_length()))}:
            options.append(tuple((*s[:k], min(s[k], less), *s[k + 1 :]) for s in shapes))
    cases = [replace(case, shapes=option, id=None) for option in options]
    cases += _simpler_settings(pack, space, replace(case, id=None)) if space else ()
    return sorted((other for other in cases if weight(other) < weight(case)), key=weight)


def _simpler_settings(pack: Pack, space: Space, case: Case) -> Iterator[Case]:
    for name, (low, high) in param_ranges(pack, space).items():
        default = pack.params[name].expr
        if name not in set_params(pack, space) or (
            default.kind == "const" and low <= constant(default, pack.nodes) <= high
        ):
            yield replace(case, params={other: value for other, value in case.params.items() if other != name})
    if space.operator:
        return
    count = len(case.shapes)
    for dtype in space.dtypes:
        if dtype == DEFAULT_DTYPE or dtype in case.dtypes:
            yield replace(case, dtypes=(dtype,) * count)
    for k in range(count if count > input_counts(space)[0] else 0):
        shapes = case.shapes[:k] + case.shapes[k + 1 :]
        if max(1, *map(len, shapes)) >= ranks_of(space)[0]:
            yield replace(case, shapes=shapes, dtypes=case.dtypes[:k] + case.dtypes[k + 1 :])
