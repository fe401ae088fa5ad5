"""Spaces that are small enough to enumerate, and every case of one. No code of the prover's is used."""

import math
from itertools import product

from brcrules import Case


def span(value):
    """The values of a range, a list or one number."""
    if isinstance(value, tuple):
        return range(value[0], value[1] + 1)
    return value if isinstance(value, list) else [value]


def outputs(rank, most):
    return [out for out in product(range(most + 1), repeat=rank) if math.prod(filter(None, out)) <= most]


def padded_inputs(out, count):
    """Each way in which so many inputs of the output's rank broadcast to it."""
    axes = [sorted({column for column in product([extent, 1], repeat=count) if extent in column}) for extent in out]
    return [list(zip(*columns)) for columns in product(*axes)]


def spellings(shape, align):
    """The shapes that are padded to this one. `align` is left, right, or the axis where a shorter one starts."""
    found = {shape}
    for rank in range(len(shape)):
        start = {"left": 0, "right": len(shape) - rank}.get(align, align)
        outside = shape[:start] + shape[start + rank :] if rank else shape
        if all(extent == 1 for extent in outside) and (rank == 0 or start + rank <= len(shape)):
            found.add(shape[start : start + rank])
    return sorted(found)


def every_case(space, ranges, align="right", short=True):
    """`ranges` has the parameters that vary. With `short`, inputs of a lower rank than the output are included."""
    ranges = {**ranges, **space.params}
    settings = [dict(zip(ranges, values)) for values in product(*map(span, ranges.values()))]
    for rank, count, params in product(span(space.rank), span(space.inputs), settings):
        dtypes = [d for d in product(space.dtypes, repeat=count) if len(set(d)) == 1 or not space.same_dtype]
        for out in outputs(rank, space.max_elements):
            for padded in padded_inputs(out, count):
                choices = [spellings(shape, params.get(align, align)) if short else [shape] for shape in padded]
                for shapes in product(*choices):
                    if max(1, *map(len, shapes)) == rank:
                        yield from (Case.of(shapes, names, params) for names in dtypes)
