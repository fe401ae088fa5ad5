"""Cuts a region into its broadcast patterns, in each of which it is known which inputs have extent 1 on which axis.

Code that drops and merges axes builds lists whose lengths depend on the pattern, so its paths cannot be merged.
In one pattern it takes one path. The product of each run of like axes has an unknown of its own, so patterns that
collapse to the same axes give the same terms, and share one proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby, product
from typing import NamedTuple

from ...case import Shape
from ...symbolic import terms as T
from ...symbolic.rewriting import substitution
from ...symbolic.terms import Bool, Int, Term
from ..calls import Call
from ..code import OperatorCode
from ..ir import Inputs
from .regions import HostRegion
from .stated import preconditions

_RUN_BITS = 32  # of an axes mask, for each run of like axes


class PatternAxis(NamedTuple):
    """`full` has the inputs whose extent is not 1. With none, the output's is 1."""

    full: tuple[int, ...]
    zero: bool = False


Pattern = tuple[PatternAxis | None, ...]  # None for an axis of which nothing is fixed


def pattern_of(shapes: Sequence[Shape], free: Sequence[int], wholly: bool) -> Pattern:
    """Unless `wholly`, only the first axis of extent 0 counts for an empty tensor."""
    rank = max((len(shapes[k]) for k in free), default=0)
    columns = [{k: shapes[k][-back] for k in free if back <= len(shapes[k])} for back in range(rank, 0, -1)]
    axes = [PatternAxis(tuple(k for k, n in column.items() if n != 1), 0 in column.values()) for column in columns]
    first = next((k for k, axis in enumerate(axes) if axis.zero), None)
    return tuple(axis if wholly or first in (None, k) else None for k, axis in enumerate(axes))


def _options(region: HostRegion) -> list[list[PatternAxis]]:
    """For each axis, the sets of inputs that may have its extent."""
    space, options = region.space, []
    for back in range(region.rank, 0, -1):
        having = [k for k in space.free if back <= len(region.inputs.shapes[k])]
        sizes = range(len(having), 0 if space.broadcast else len(having) - 1, -1)
        options.append([PatternAxis(full) for size in sizes for full in combinations(having, size)])
    return options


def count_patterns(region: HostRegion, wholly: bool) -> int:
    counts = list(map(len, _options(region)))
    if region.empty and not wholly:
        return sum(counts)
    return math.prod(count * (1 + region.empty) + 1 for count in counts)


def patterns(region: HostRegion, wholly: bool) -> Iterator[Pattern]:
    options = _options(region)
    zeros = [[axis._replace(zero=True) for axis in column] if region.empty else [] for column in options]
    if region.empty and not wholly:
        for k, column in enumerate(zeros):
            yield from ((*(None,) * k, axis, *(None,) * (region.rank - k - 1)) for axis in column)
        return
    for pattern in product(*([*column, *empty, PatternAxis(())] for column, empty in zip(options, zeros))):
        least = 1 << sum(bool(axis.full) and not axis.zero for axis in pattern)
        if region.empty == any(axis.zero for axis in pattern) and least <= region.space.max_elements:
            yield pattern


def part_of(code: OperatorCode, region: HostRegion, pattern: Pattern) -> HostRegion | None:
    """The cases of a region that have the pattern. None if the preconditions plainly rule them out."""
    inputs = _first_zero(region, pattern) if None in pattern else _wholly(region, [*filter(None, pattern)])
    assumed = preconditions(code, Call((), region.dtypes, region.chip.platform, region.space.attributes), inputs)
    return (
        None
        if assumed is False
        else replace(region, inputs=replace(inputs, assumed=tuple(T.conjuncts(assumed)), is_one_pattern=True))
    )


def _wholly(region: HostRegion, pattern: Sequence[PatternAxis]) -> Inputs:
    most = region.space.max_elements
    extents: list[Int] = [int(not axis.zero) for axis in pattern]
    runs: dict[Term, tuple[Term, ...]] = {}
    varying = (k for k, axis in enumerate(pattern) if axis.full and not axis.zero)
    for number, (_, group) in enumerate(groupby(varying, lambda k: pattern[k])):
        places, start = list(group), number * _RUN_BITS
        whole = T.stand_in(f"run{number}", 2, most, (((1 << _RUN_BITS) - 1) << start, most))
        names = [f"run{number}.{k}of{len(places)}" for k in range(len(places))]
        members = (T.stand_in(name, 2, most, (1 << start + k, most)) for k, name in enumerate(names))
        runs[whole] = (whole,) if len(places) == 1 else tuple(members)
        for k, member in zip(places, runs[whole]):
            extents[k] = member
    # Not T.le: the ranges already count on this fact, and would fold it away.
    facts: list[Bool] = [T.condition("le", T.product(runs), most)] if len(runs) > 1 else []
    facts += [T.eq(whole, T.product(members)) for whole, members in runs.items() if len(members) > 1]
    shapes = list(region.inputs.shapes)
    for k in region.space.free:
        own = [extent if k in axis.full else 1 for extent, axis in zip(extents, pattern)]
        shapes[k] = tuple(own[len(own) - len(shapes[k]) :])
    changed = {"shapes": tuple(shapes), "facts": tuple(facts), "extents": tuple(extents), "runs": runs}
    return replace(region.inputs, elements=0 if region.empty else None, **changed)  # type: ignore[arg-type]


def _first_zero(region: HostRegion, pattern: Pattern) -> Inputs:
    """The axes before it are not empty, and those after it may be."""
    inputs, most = region.inputs, region.space.max_elements
    at, axis = next((k, axis) for k, axis in enumerate(pattern) if axis)
    extents = (*(T.var(f"out{k}", 1, most, axis=k) for k in range(at)), 0, *inputs.extents[at + 1 :])
    changes: dict[Term, Int] = {
        old: new for old, new in zip(inputs.extents[: at + 1], extents) if isinstance(old, Term)
    }
    for k in (k for k in region.space.free if region.rank - at <= len(inputs.shapes[k])):
        changes[T.flag(f"in{k}.repeats{at}")] = k not in axis.full
    rewrite = substitution(changes)
    volume = T.product(T.maximum(extent, 1) for extent in extents)
    facts = [*map(rewrite, inputs.facts), T.condition("le", volume, most) if isinstance(volume, Term) else True]
    shapes = tuple(tuple(map(rewrite, shape)) for shape in inputs.shapes)
    return replace(inputs, shapes=shapes, extents=extents, facts=tuple(fact for fact in facts if fact is not True))


def distinct(regions: Iterable[HostRegion], asked: Callable[[HostRegion], tuple[Hashable, int]]) -> list[HostRegion]:
    """One region for all those that need the same proof, in the order given.

    `asked` gives what is to be proved in a region, and the bits of the unknowns in that. The shapes count only if
    something looks at them. A region whose size is a product of several longer axes lacks some sizes, such as the
    primes, so its proof is never used for another region.
    """
    kept: dict[Hashable, HostRegion] = {}
    for region in regions:
        inputs, (what, unknowns) = region.inputs, asked(region)
        key: Hashable = (what, inputs.elements, *inputs.general)
        if inputs.looks_at_shapes(unknowns):
            key = (key, inputs.shapes, inputs.facts)
        elif key not in kept and any(len(members) > 1 for members in inputs.runs.values()):
            key = (key, inputs.facts)
        kept.setdefault(key, region)
    return list(kept.values())
